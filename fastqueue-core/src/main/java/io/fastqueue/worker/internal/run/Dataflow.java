package io.fastqueue.worker.internal.run;

import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import io.fastqueue.worker.internal.PolledBackend;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.link.UnfinishedBranches;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.Timings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A listener or pipeline at work: a {@link WorkerPool} per stage, joined by {@link Link}s. It is built from its {@link
 * Plan} once, at the first start, so the plan can be changed until then.
 */
public final class Dataflow {

    private static final long LOCK_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final String title;

    /** It stays empty over a durable queue, which keeps the dead letters itself. The bounds are then that queue's. */
    private final LocalDeadLetters deadLetters;

    private final int deadLetterCapacity;
    private final Backend backend;
    private final Timings timings;
    private final Runnable wake = this::wakeAll;

    /** Keeps a start, a stop and a change of the plan apart. */
    private final ReentrantLock lifeCycle = new ReentrantLock();

    private volatile Plan plan;
    private volatile boolean stopping;
    private volatile @Nullable List<WorkerPool> built;

    /** Guarded by this, since a pause must not wait for a stop. */
    private boolean paused;

    /** Takes the {@code title} by which logs name the consumer. */
    public Dataflow(String title, Plan plan, int deadLetterCapacity) {
        this(title, plan, deadLetterCapacity, new Timings(plan.stages().size()));
    }

    /** Also takes the {@code timings} that a pipeline shares with its tracer. */
    public Dataflow(String title, Plan plan, int deadLetterCapacity, Timings timings) {
        this.timings = timings;
        this.title = title;
        this.plan = plan;
        this.deadLetterCapacity = deadLetterCapacity;
        this.backend = PolledBackend.unlessBacked(plan.queue());
        Optional.ofNullable(key()).ifPresent(backend::offerKey);
        this.deadLetters = new LocalDeadLetters(
                plan.queue() instanceof DurableSource durable
                        ? durable.deadLetterBounds()
                        : new DeadLetterBounds(title, plan.queue()::maxBytes, deadLetterCapacity, wake));
    }

    private void wakeAll() {
        pools().forEach(WorkerPool::wakeAll);
    }

    public Plan plan() {
        return plan;
    }

    /** Returns the key function of the first stage, if it has one. */
    @SuppressWarnings("unchecked")
    public @Nullable Function<Object, ? extends @Nullable Object> key() {
        return (Function<Object, ? extends @Nullable Object>)
                plan.stages().get(0).config().key;
    }

    public Timings timings() {
        return timings;
    }

    /** Changes the plan. Returns false if it is too late for that. */
    public boolean replan(UnaryOperator<Plan> change) {
        lifeCycle.lock();
        try {
            if (built == null) {
                plan = change.apply(plan);
            }
            return built == null;
        } finally {
            lifeCycle.unlock();
        }
    }

    /** Returns the pools in the plan's order. Before the first start they are stand-ins, which are never started. */
    private List<WorkerPool> pools() {
        List<WorkerPool> pools = built;
        return pools != null ? pools : build(plan);
    }

    private List<WorkerPool> build(Plan plan) {
        Watchdog watchdog = new Watchdog(plan, deadLetters.bounds());
        Stage.Context context = new Stage.Context(title, plan, backend, deadLetters, timings, watchdog::alert);
        Stage[] stages = new Stage[plan.stages().size()];
        for (int index = stages.length - 1; index >= 0; index--) { // a stage needs its successors
            String name = plan.stages().get(index).name();
            List<Stage> successors = IntStream.range(index + 1, stages.length)
                    .filter(later -> name.equals(plan.stages().get(later).after()))
                    .mapToObj(later -> stages[later])
                    .toList();
            stages[index] = new Stage(context, index, successors);
        }
        List<Stage> all = List.of(stages);
        watchdog.setStages(all);
        return all.stream().map(stage -> new WorkerPool(stage, all, watchdog)).toList();
    }

    /** Returns the figures of the stages, in the plan's order. */
    public List<StageSnapshot> snapshots() {
        return pools().stream().map(WorkerPool::snapshot).toList();
    }

    /** Returns what waits in the queue under each key, or null if there is no key. From then on the plan cannot change. */
    public @Nullable KeyBacklog keys() {
        KeyBacklog own = backend.keys();
        return own != null || key() == null ? own : buildOnce().get(0).keys();
    }

    public DeadLetters<?> deadLetters() {
        return plan.queue() instanceof DurableSource durable ? durable.deadLetters() : deadLetters.service();
    }

    /** Returns whether a letter of some stages may be dropped. If the plan has none of them, every stage must allow it. */
    private boolean mayDrop(Set<String> failedIn) {
        List<Plan.Stage> all = plan.stages();
        List<Plan.Stage> named =
                all.stream().filter(stage -> failedIn.contains(stage.name())).toList();
        return (named.isEmpty() ? all : named)
                .stream().allMatch(stage -> stage.config().deadLetterOverflow == DeadLetterOverflow.DROP_OLDEST);
    }

    /** Starts all the stages or, if a thread cannot be made, none. */
    public void start() {
        if (PolledBackend.hidesDurableQueue(plan.queue())) {
            throw new IllegalArgumentException(
                    "Queue '" + plan.queue().name() + "' is durable, but is consumed through a "
                            + plan.queue().getClass().getName()
                            + ". A popped element counts as consumed, so a crash would lose elements."
                            + " Consume the durable queue itself, and use the decorator only to push.");
        }
        lifeCycle.lock();
        try {
            if (backend.isDurable()) {
                deadLetters.bounds().serve(deadLetterCapacity, this::mayDrop, wake);
            }
            startAll(buildOnce());
        } finally {
            lifeCycle.unlock();
        }
    }

    private synchronized List<WorkerPool> buildOnce() {
        for (Plan.Stage stage : plan.stages()) {
            stage.config().check("stage '" + stage.name() + "'");
        }
        List<WorkerPool> pools = pools();
        pools.get(0).setPaused(paused);
        built = pools;
        return pools;
    }

    private static void startAll(List<WorkerPool> pools) {
        try {
            pools.forEach(WorkerPool::start);
        } catch (RuntimeException | Error e) {
            pools.forEach(WorkerPool::halt);
            pools.forEach(WorkerPool::detach);
            throw e;
        }
    }

    /** Holds or releases the first stage. Later ones finish what has reached them. */
    public synchronized void setPaused(boolean paused) {
        this.paused = paused;
        pools().get(0).setPaused(paused);
    }

    public synchronized boolean isPaused() {
        return paused;
    }

    public boolean isBlocked() {
        return deadLetters.bounds().isFull();
    }

    public boolean isStarted() {
        List<WorkerPool> pools = built;
        return pools != null && pools.get(0).isStarted();
    }

    /** Returns whether the thread of a started worker has ended. */
    public boolean hasLostAThread() {
        List<WorkerPool> pools = built;
        return pools != null && pools.stream().anyMatch(WorkerPool::hasLostAThread);
    }

    /** Suspends this alone, and then removes and returns all that is left, the dead letters last. */
    public List<Leftover<?>> stop(Duration timeout, boolean takesBacklog) {
        List<Leftover<?>> left = stopAndCollect(timeout, takesBacklog);
        plan.stages().get(0).config().afterStop.accept(left);
        return left;
    }

    private List<Leftover<?>> stopAndCollect(Duration timeout, boolean takesBacklog) {
        if (!lockForStop()) {
            return List.of();
        }
        try {
            stopping = true;
            suspend(List.of(this), timeout);
            // Letters are taken before the stages are emptied, or a replay in between would hide them in a stage. They
            // are taken again afterwards, for a recoverer that has outlasted the stop and has just thrown.
            Leftovers letters = new Leftovers();
            takeLetters(letters);
            Leftovers left = new Leftovers();
            ShutdownCoordinator.collect(pools(), left);
            if (takesBacklog) {
                left.drain(plan.queue(), plan.stages().get(0).name());
            }
            left.append(letters);
            takeLetters(left);
            if (backend.isDurable()) {
                deadLetters.bounds().stopServing(wake);
            }
            return left;
        } finally {
            stopping = false;
            lifeCycle.unlock();
        }
    }

    private void takeLetters(Leftovers into) {
        if (!backend.isDurable()) {
            into.drain(deadLetters.service());
        }
    }

    /**
     * Takes the life-cycle lock. Returns false, without it, to one of our own handlers while another stop is under way,
     * since that stop is waiting for the handler to return.
     */
    private boolean lockForStop() {
        if (!runsCurrentThread()) {
            lifeCycle.lock();
            return true;
        }
        while (!lifeCycle.tryLock()) {
            if (stopping) {
                return false;
            }
            LockSupport.parkNanos(LOCK_POLL_NANOS);
        }
        return true;
    }

    private boolean runsCurrentThread() {
        return pools().stream().anyMatch(WorkerPool::runsCurrentThread);
    }

    /** Drains several together, and ends their threads. */
    public static void suspend(List<Dataflow> dataflows, Duration timeout) {
        ShutdownCoordinator.suspend(
                poolsOf(dataflows),
                () -> poolsOf(dataflows.stream().filter(Dataflow::canDrain).toList()),
                timeout,
                () -> dataflows.forEach(Dataflow::dropWhatComesAgain));
    }

    /** Ends the threads of several once their calls in progress have returned. */
    public static void halt(List<Dataflow> dataflows, Duration timeout) {
        ShutdownCoordinator.suspend(
                poolsOf(dataflows), List::of, timeout, () -> dataflows.forEach(Dataflow::dropWhatComesAgain));
    }

    /** Returns false if waiting for the backlog is futile: it is blocked, or its own handler is asking for the stop. */
    private boolean canDrain() {
        return !isBlocked() && !runsCurrentThread();
    }

    /** Forgets the unfinished elements of a durable queue, which will deliver them again to the branches that need them. */
    private void dropWhatComesAgain() {
        if (backend.isDurable() && lifeCycle.tryLock()) { // or else a start or stop sees to them
            try {
                List<WorkerPool> pools = pools();
                if (pools.stream().allMatch(pool -> !pool.isStarted() && pool.isAtRest())) {
                    UnfinishedBranches unfinished = new UnfinishedBranches(
                            pools.stream().flatMap(WorkerPool::asSink).toList());
                    try {
                        ShutdownCoordinator.collect(pools, unfinished);
                        unfinished.record();
                    } finally {
                        pools.forEach(WorkerPool::detach); // under the lock, since a start would prevent it
                    }
                }
            } finally {
                lifeCycle.unlock();
            }
        }
    }

    /** Waits until several are idle at once. Returns false on timeout. */
    public static boolean awaitIdle(List<Dataflow> dataflows, Duration timeout) throws InterruptedException {
        return ShutdownCoordinator.awaitIdle(() -> poolsOf(dataflows), timeout);
    }

    private static List<WorkerPool> poolsOf(List<Dataflow> dataflows) {
        return dataflows.stream().flatMap(each -> each.pools().stream()).toList();
    }
}
