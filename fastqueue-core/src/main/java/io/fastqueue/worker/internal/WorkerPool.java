package io.fastqueue.worker.internal;

import io.fastqueue.internal.Waiters;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The workers of one {@link Stage} and their threads: it starts them and tells them when to pause and halt. */
public final class WorkerPool {

    private final Stage stage;

    /** The queue, if this is the first stage and the queue is durable. */
    private final @Nullable DurableSource durable;

    private final ReentrantLock lock = new ReentrantLock();

    private final Counters ofReplacedWorkers = new Counters();
    private final Timekeeper.Alarm watchdog = new Timekeeper.Alarm(this::watch);
    private @Nullable ThreadFactory factory;
    private RunControl control;
    private volatile boolean started;
    private volatile boolean paused;
    private boolean draining;

    WorkerPool(Stage stage) {
        this.stage = stage;
        this.durable = stage.index == 0 ? stage.source.durable : null;
        this.control = new RunControl(lock);
        stage.workers = newWorkers(stage, control);
    }

    private static List<Worker> newWorkers(Stage stage, RunControl control) {
        return IntStream.range(0, stage.config.workers)
                .mapToObj(index -> new Worker(stage, control, index))
                .toList();
    }

    void start() {
        change(() -> {
            setTimed(true);
            // The new threads wait for the lock, and so first see the new state.
            stage.workers.stream().filter(worker -> !isLive(worker)).forEach(this::startThread);
            watchdog.ring();
            started = true;
            draining = false;
            stage.dispatcher.setClosed(false);
            if (durable != null) {
                durable.attach(this);
            }
        });
    }

    private void startThread(Worker worker) {
        factory = factory != null ? factory : stage.threads.get();
        Thread thread = Objects.requireNonNull(factory.newThread(new Runner(worker)), "The factory made no thread");
        thread.start();
        worker.seat.owner = thread;
        worker.seat.live = true;
    }

    void setPaused(boolean paused) {
        change(() -> this.paused = paused);
    }

    /** Says that a shutdown has begun. The workers go on, but wait for no batch to fill. If the queue will bring back just
     * what is unfinished, they begin nothing new, and go on only to pass their results to the next stage. */
    void beginDrain() {
        change(() -> {
            draining = true;
            if (durable != null) {
                durable.beginDrain(this);
            }
        });
        if (durable != null && durable.remembersEachElement()) {
            if (stage.successors.isEmpty()) {
                halt();
            } else {
                change(() -> stage.dispatcher.setClosed(draining));
            }
        }
    }

    void halt() {
        change(() -> {
            started = false;
            setTimed(false);
        });
    }

    private void setTimed(boolean timed) {
        watchdog.setEnabled(timed);
        stage.held.setRunning(timed);
        if (stage.index == 0 && stage.isInPipeline) {
            stage.paceWatch.setEnabled(timed);
        }
    }

    /** Looks for calls that take too long. Returns the nanoseconds until the next look. */
    private long watch() {
        if (stage.deadLetters.isFull()) {
            stage.deadLetters.unblockIfThereIsRoom();
        }
        long next = Waiters.FOREVER;
        for (Worker worker : stage.workers) {
            Thread thread = worker.seat.owner;
            if (thread != null) {
                next = Math.min(next, worker.invoker.watch.look(thread, stage.log));
            }
        }
        return next;
    }

    private void change(Runnable change) {
        locked(() -> {
            change.run();
            control.set(
                    !started ? RunControl.RunState.HALT : paused ? RunControl.RunState.PAUSE : RunControl.RunState.RUN,
                    draining);
            return true;
        });
        wakeAll();
    }

    /** Makes every waiting worker look again. */
    void wakeAll() {
        stage.dispatcher.wakeAll();
        stage.successors.forEach(next -> next.link().wakeProducers());
    }

    /** Interrupts the threads, unless the pool has been started again. */
    void interrupt() {
        unlessStarted(() -> awaitedThreads().forEach(Thread::interrupt));
    }

    /** Tells a durable queue that the pool has halted, unless it has been started again. */
    void detach() {
        if (durable != null) {
            unlessStarted(() -> durable.detach(this));
        }
    }

    void awaitDetached() {
        if (durable != null) {
            durable.awaitDetached();
        }
    }

    private void unlessStarted(Runnable action) {
        locked(() -> {
            if (!started) {
                action.run();
            }
            return true;
        });
    }

    boolean hasLostAThread() {
        return locked(() -> started && !stage.workers.stream().allMatch(this::isAlive));
    }

    /** Returns each worker's {@link WorkerActivity#count()}, which is even while it is idle. */
    Stream<Long> activity() {
        return stage.workers.stream().map(worker -> worker.activity.count());
    }

    /** Returns whether anything waits for the workers. */
    boolean hasWork() {
        return !stage.dispatcher.isEmpty() || stage.workers.stream().anyMatch(Worker::hasUnfinishedWork);
    }

    /** Returns whether a durable queue may have more, by a look that was taken after a {@link System#nanoTime()}. */
    boolean expectsWork(long since) {
        return durable != null && !durable.isExhaustedSince(since);
    }

    boolean isDurable() {
        return durable != null;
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
                started || stage.workers.stream().allMatch(worker -> !isLive(worker) || worker.invoker.isCalling()));
    }

    private boolean isLive(Worker worker) {
        return worker.seat.live && isAlive(worker);
    }

    /** Returns the threads that a stop must wait for, which leaves out one whose handler is calling it. */
    private Stream<Thread> awaitedThreads() {
        return stage.workers.stream()
                .flatMap(worker -> Stream.ofNullable(worker.seat.owner)) // read once, since threads can trade seats
                .filter(thread -> thread.isAlive() && !thread.equals(Thread.currentThread()));
    }

    boolean runsCurrentThread() {
        return stage.workers.stream().anyMatch(worker -> Thread.currentThread().equals(worker.seat.owner));
    }

    private boolean isAlive(Worker worker) {
        Thread thread = worker.seat.owner;
        return thread != null && thread.isAlive();
    }

    /**
     * Removes all work from a halted pool, oldest first. Its workers are replaced and stay halted for good, so one that
     * returns from the user's code later touches nothing.
     */
    void collect(Leftovers into) {
        locked(() -> {
            collectInOrder(into);
            stage.workers.forEach(worker -> ofReplacedWorkers.add(worker.invoker.counters));
            control = new RunControl(lock);
            stage.workers = newWorkers(stage, control);
            return true;
        });
        Batch waiting = stage.dispatcher.reset();
        stage.input.drainTo(waiting);
        waiting.collect(into, 0, 0, stage.name);
    }

    private void collectInOrder(Leftovers into) {
        record Part(long ticket, Runnable collect) {}
        Stream<Part> inHand =
                stage.workers.stream().map(worker -> new Part(worker.ticket(), () -> worker.collect(into)));
        Stream<Part> returned = stage.dispatcher.drainReturned().stream()
                .map(batch -> new Part(batch.ticket, () -> batch.collect(into, batch.position, 0, stage.name)));
        Stream.concat(inHand, returned)
                .sorted(Comparator.comparingLong(Part::ticket))
                .forEach(part -> part.collect.run());
    }

    public StageSnapshot snapshot() {
        Counters sum = new Counters();
        Map<UtilizationTracker.Phase, Double> shares = new HashMap<>();
        locked(() -> {
            sum.add(ofReplacedWorkers);
            for (Worker worker : stage.workers) {
                sum.add(worker.invoker.counters);
                if (worker.utilization != null) {
                    worker.utilization.addShares(shares, 1.0 / stage.workers.size());
                }
            }
            return true;
        });
        // A listener shows neither, and its queue may be a test's spy, which the monitor's thread must not call.
        int capacity = stage.isInPipeline ? stage.input.capacity() : 0;
        int depth = stage.isInPipeline ? stage.input.depth() : 0;
        return new StageSnapshot(
                stage.name,
                stage.config.workers,
                (stage.input instanceof RateLimitedInput limited && limited.isThrottled()) || stage.held.isThrottled(),
                sum.handled,
                stage.successors.isEmpty() ? sum.handled : sum.results,
                sum.filtered,
                stage.failurePolicy.failed(),
                sum.retried,
                durable == null ? depth : Math.min(depth, capacity),
                capacity,
                shares,
                stage.callTimes.percentiles(),
                stage.workers.stream()
                        .map(worker -> worker.invoker.watch.age())
                        .max(Comparator.naturalOrder())
                        .orElseThrow(),
                stage.workers.stream().anyMatch(worker -> worker.invoker.watch.isStuck()),
                stage.failurePolicy.errors(),
                stage.failurePolicy.lastError());
    }

    /** Returns whether elements wait in the queue, whose rate limit has less than half of its burst left. */
    public boolean lacksTokensOfQueue() {
        return stage.source.lacksTokens();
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
