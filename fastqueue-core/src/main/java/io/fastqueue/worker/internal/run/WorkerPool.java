package io.fastqueue.worker.internal.run;

import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.internal.RunControl;
import io.fastqueue.worker.internal.WorkCollector;
import io.fastqueue.worker.internal.link.Branch;
import io.fastqueue.worker.internal.schedule.HeldKeys;
import io.fastqueue.worker.internal.schedule.KeyedScheduler;
import io.fastqueue.worker.internal.stats.Counters;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.UtilizationTracker;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The threads of one {@link Stage}'s workers: it starts them, tells them when to pause and halt, and collects their work. */
final class WorkerPool {

    private final Stage stage;
    private final List<Stage> allStages;
    private final Watchdog watchdog;

    /** The stage's input. Only the first stage's, which is the queue's, takes notice of its consumers. */
    private final Backend backend;

    private final ReentrantLock lock = new ReentrantLock();
    private final Counters ofReplacedWorkers = new Counters();

    private @Nullable ThreadFactory factory;
    private RunControl control = new RunControl(lock);
    private volatile boolean started;
    private volatile boolean paused;
    private boolean draining;

    WorkerPool(Stage stage, List<Stage> allStages, Watchdog watchdog) {
        this.stage = stage;
        this.allStages = allStages;
        this.watchdog = watchdog;
        this.backend = stage.input.backend;
        stage.renewWorkers(control);
    }

    void start() {
        change(() -> {
            stage.scheduler.setRunning(true);
            setWatched(true);
            // The new threads wait for the lock, and so first see the new state.
            stage.leases.stream().filter(lease -> !isLive(lease)).forEach(this::startThread);
            started = true;
            draining = false;
            stage.scheduler.setOnlyReturned(false);
            backend.prepareFor(stage.plan.config().key, stage.plan.config().workers);
            stage.scheduler.setDraining(false);
            backend.attach(this);
        });
    }

    private void startThread(WorkerLease lease) {
        factory = factory != null ? factory : stage.context.plan().threadsOf(stage.plan);
        Thread thread = factory.newThread(new Runner(allStages, lease));
        Objects.requireNonNull(thread, "The factory made no thread").start();
        lease.owner = thread;
        lease.live = true;
    }

    void setPaused(boolean paused) {
        change(() -> this.paused = paused);
    }

    /**
     * Says that a shutdown has begun. The workers go on, but wait for no batch to fill. If the backend will bring back just
     * what is unfinished, they begin nothing new, and go on only to pass their results to the next stage.
     */
    void beginDrain() {
        change(() -> {
            draining = true;
            backend.beginDrain(this);
            stage.scheduler.setDraining(!backend.remembersEachElement());
        });
        if (backend.remembersEachElement()) {
            if (stage.successors.isEmpty()) {
                halt();
            } else {
                change(() -> stage.scheduler.setOnlyReturned(draining));
            }
        }
    }

    void halt() {
        change(() -> {
            started = false;
            stage.scheduler.setRunning(false);
        });
    }

    /** The watch outlasts a halt, since the calls in progress keep their timeouts. */
    private void setWatched(boolean watched) {
        if (stage.index == 0) {
            watchdog.setEnabled(watched);
        }
    }

    private void change(Runnable change) {
        locked(() -> {
            change.run();
            RunControl.State running = paused ? RunControl.State.PAUSE : RunControl.State.RUN;
            control.set(started ? running : RunControl.State.HALT, draining);
            return true;
        });
        wakeAll();
    }

    /** Makes every waiting worker look again. */
    void wakeAll() {
        stage.scheduler.wakeAll();
        stage.successors.forEach(next -> Objects.requireNonNull(next.link).wakeProducers());
    }

    /** Interrupts the threads, unless the pool has been started again. */
    void interrupt() {
        unlessStarted(() -> awaitedThreads().forEach(Thread::interrupt));
    }

    /** Tells the backend that the pool has halted, unless it has been started again. */
    void detach() {
        unlessStarted(() -> {
            setWatched(false);
            backend.detach(this);
        });
    }

    void awaitDetached() {
        backend.awaitDetached();
    }

    private void unlessStarted(Runnable action) {
        locked(() -> {
            if (!started) {
                action.run();
            }
            return true;
        });
    }

    @Nullable
    KeyBacklog keys() {
        return stage.scheduler instanceof KeyedScheduler keyed ? new HeldKeys(keyed) : null;
    }

    boolean hasLostAThread() {
        return locked(() -> started && !stage.leases.stream().allMatch(WorkerPool::isAlive));
    }

    private Stream<Worker> workers() {
        return stage.leases.stream().map(lease -> lease.worker);
    }

    /** Returns each worker's {@link WorkerActivity#count()}, which is even while it is idle. */
    Stream<Long> activity() {
        return workers().map(worker -> worker.activity.count());
    }

    /** Returns whether anything waits for the workers. */
    boolean hasWork() {
        return !stage.scheduler.isEmpty() || workers().anyMatch(Worker::hasUnfinishedWork);
    }

    /** Returns whether the backend may have more to fetch, by a look that was taken after a {@link System#nanoTime()}. */
    boolean expectsWork(long since) {
        return !backend.isExhaustedSince(since);
    }

    boolean isStarted() {
        return started;
    }

    boolean isTaking() {
        return started && !paused;
    }

    /** Returns whether a halt is over: every thread has ended, or a start has overtaken it. */
    boolean hasHalted() {
        return locked(() -> started || awaitedThreads().findAny().isEmpty());
    }

    /** Like {@link #hasHalted}, but puts up with threads in the user's code, which we cannot make return. */
    boolean isAtRest() {
        return locked(() ->
                started || stage.leases.stream().allMatch(lease -> !isLive(lease) || lease.worker.invoker.isCalling()));
    }

    private static boolean isLive(WorkerLease lease) {
        return lease.live && isAlive(lease);
    }

    private static boolean isAlive(WorkerLease lease) {
        Thread thread = lease.owner;
        return thread != null && thread.isAlive();
    }

    /** Returns the threads that a stop must wait for, which leaves out one whose handler is calling it. */
    private Stream<Thread> awaitedThreads() {
        return stage.leases.stream()
                .flatMap(lease -> Stream.ofNullable(lease.owner)) // read once, since threads can trade leases
                .filter(thread -> thread.isAlive() && !thread.equals(Thread.currentThread()));
    }

    boolean runsCurrentThread() {
        return stage.leases.stream().anyMatch(lease -> Thread.currentThread().equals(lease.owner));
    }

    /**
     * Removes all work from a halted pool, oldest first. Its workers are replaced and stay halted for good, so one that
     * returns from the user's code later touches nothing.
     */
    void collect(WorkCollector into) {
        locked(() -> {
            collectInHand(into);
            workers().forEach(worker -> ofReplacedWorkers.add(worker.invoker.counters));
            control = new RunControl(lock);
            stage.renewWorkers(control);
            return true;
        });
        Batch waiting = stage.scheduler.drainHeld();
        if (stage.link != null) {
            stage.link.drainTo(waiting);
        }
        into.append(waiting, 0, 0, stage.plan.name());
    }

    /** Collects what the workers have, and what they have given back, in the order of its tickets. */
    private void collectInHand(WorkCollector into) {
        record Part(long ticket, Runnable collect) {}
        Stream<Part> inHand = workers().map(worker -> new Part(worker.ticket(), () -> worker.collect(into)));
        Stream<Part> returned = stage.scheduler.drainReturned().stream()
                .map(batch -> new Part(batch.ticket, () -> into.append(batch, batch.position, 0, stage.plan.name())));
        Stream.concat(inHand, returned)
                .sorted(Comparator.comparingLong(Part::ticket))
                .forEach(part -> part.collect.run());
    }

    /** Returns the stage if it ends a branch of a pipeline, and otherwise nothing. */
    Stream<Branch> asSink() {
        return stage.link != null && stage.successors.isEmpty() ? Stream.of(stage.asBranch()) : Stream.empty();
    }

    /** Returns the stage's figures. */
    StageSnapshot snapshot() {
        Counters sum = new Counters();
        Map<UtilizationTracker.Phase, Double> shares = new HashMap<>();
        int count = stage.plan.config().workers;
        locked(() -> {
            sum.add(ofReplacedWorkers);
            workers().forEach(worker -> sum.add(worker.invoker.counters));
            workers()
                    .flatMap(worker -> Stream.ofNullable(worker.utilization))
                    .forEach(utilization -> utilization.addShares(shares, 1.0 / count));
            return true;
        });
        // A listener shows none of these, and its queue may be a test's spy, which the monitor's thread must not call.
        boolean inPipeline = stage.context.plan().isPipeline();
        int capacity = inPipeline ? backend.capacity() : 0;
        int depth = inPipeline ? backend.depth() : 0;
        return new StageSnapshot(
                stage.plan.name(),
                count,
                stage.scheduler.isThrottled(),
                stage.input.isThrottledByBackend(),
                stage.scheduler.isSaturated(),
                sum.handled,
                stage.successors.isEmpty() ? sum.handled : sum.results,
                sum.filtered,
                stage.failurePolicy.failed(),
                sum.retried,
                backend.isDurable() ? Math.min(depth, capacity) : depth,
                capacity,
                shares,
                stage.context.timings().calls().get(stage.index).percentiles(),
                workers()
                        .map(worker -> worker.invoker.watch.age())
                        .max(Comparator.naturalOrder())
                        .orElseThrow(),
                workers().anyMatch(worker -> worker.invoker.watch.isStuck()),
                stage.failurePolicy.errors(),
                stage.failurePolicy.lastError(),
                stage.scheduler.coalesced());
    }

    private <R> R locked(Supplier<R> section) {
        lock.lock();
        try {
            return section.get();
        } finally {
            lock.unlock();
        }
    }
}
