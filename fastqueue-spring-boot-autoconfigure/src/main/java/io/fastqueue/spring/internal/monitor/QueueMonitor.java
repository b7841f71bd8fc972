package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.Threads;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.stats.Tally;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.NestedExceptionUtils;

/**
 * Watches all the queues of a context on one thread, which polls their counters. Nothing runs per element.
 *
 * <p>Once a second it takes a reading of every queue, for the rates and the {@linkplain TroubleRules troubles}. Ten times a
 * second it marks the queues that are in use, as {@link QueueHistory} describes. While a new mark is pending, it looks again
 * at doubling delays, which measures a short wait to within half of its length.
 */
public final class QueueMonitor implements SmartLifecycle {

    /**
     * A queue that the properties declare.
     *
     * @param queue the queue as it was built, which a test's spy may have replaced as a bean
     * @param prefix what its keys begin with
     * @param found the backlog that it had when it was built, which its statistics count as pushed
     */
    public record Declared(IQueue<?> queue, String prefix, long found) {}

    private static final long TICK = MILLISECONDS.toNanos(100);
    private static final int TICKS_PER_READING = 10;
    private static final long FIRST_RECHECK = MICROSECONDS.toNanos(250);

    private final MonitoredQueues queues;
    private final Function<String, Optional<Declared>> declared;
    private final int phase;
    private final Map<IQueue<?>, QueueWatch> watches = Collections.synchronizedMap(new IdentityHashMap<>());
    private final Map<String, Tally> waitTimes = new ConcurrentHashMap<>();

    // While the monitor's thread runs, no other uses these.
    private final Set<QueueWatch> discovered = new HashSet<>();
    private final List<QueueWatch> polled = new CopyOnWriteArrayList<>();
    private List<String> lazyQueues = List.of();

    private volatile @Nullable Thread thread;
    private volatile boolean stopping;

    /** Creates a monitor that runs in a life-cycle {@code phase}. {@code declared} finds a declared queue by bean name. */
    public QueueMonitor(MonitoredQueues queues, Function<String, Optional<Declared>> declared, int phase) {
        this.queues = queues;
        this.declared = declared;
        this.phase = phase;
    }

    /** Returns a snapshot of the queue bean of that name, if it exists and gives its statistics. */
    public Optional<QueueSnapshot> snapshot(String name) {
        return queues.queue(name).map(this::snapshot).filter(QueueSnapshot::hasStats);
    }

    /** Returns a snapshot of any of {@link MonitoredQueues#all}. */
    public QueueSnapshot snapshot(IQueue<?> queue) {
        return watchOf(queue).snapshot(System.nanoTime());
    }

    /** Returns the tally that gets the samples of a queue's waiting time, from the first call of this method on. */
    public Tally waitTimesOf(String name) {
        return waitTimes.computeIfAbsent(name, unused -> new Tally());
    }

    /** Returns how many of the elements that a queue counts as pushed were left by an earlier run. */
    public long foundAtStart(String name) {
        return declared.apply(name).map(Declared::found).orElse(0L);
    }

    private QueueWatch watchOf(IQueue<?> queue) {
        if (!watches.containsKey(queue)) {
            watches.putIfAbsent(queue, newWatch(queue)); // made outside the map's lock, since it asks the bean factory
        }
        return watches.get(queue);
    }

    private QueueWatch newWatch(IQueue<?> queue) {
        Optional<String> bean = queues.find(queue);
        String name = bean.orElseGet(queue::name);
        Optional<Declared> entry = bean.flatMap(declared);
        // A queue that code has built takes no properties, except those of a listener method.
        String keyPrefix = entry.map(Declared::prefix).orElse("the bean's ");
        String listenerPrefix = entry.map(Declared::prefix).orElse("fastqueue.queues." + name + ".") + "listener.";
        Supplier<ConsumerSnapshot> consumer = () -> ConsumerSnapshot.of(
                queues.consumerOf(queue).orElse(null),
                bean.isEmpty() || queues.hasListenerBean(name) ? "the listener bean's " : listenerPrefix);
        QueueHistory history = new QueueHistory(
                entry.map(built -> Math.max(
                                0, built.found() - built.queue().stats().delayed()))
                        .orElse(0L),
                sample -> bean.map(waitTimes::get).ifPresent(tally -> tally.add(sample.nanos(), sample.weight())));
        // Read the queue as it was built. A test's spy would record the monitor's calls, and race with the stubbing.
        IQueue<?> original = entry.<IQueue<?>>map(Declared::queue).orElse(queue);
        return new QueueWatch(name, keyPrefix, original, consumer, history);
    }

    @Override
    public synchronized void start() {
        if (thread == null) {
            discover();
            stopping = false;
            thread = Threads.startDaemon("fastqueue-monitor", this::run);
        }
    }

    /** Begins to poll the queues that are new. A parent context's queue is left to that context's monitor. */
    private void discover() {
        List<String> absent =
                queues.names().stream().filter(name -> !queues.exists(name)).toList();
        for (IQueue<?> queue : queues.all()) {
            QueueWatch watch = watchOf(queue);
            if (discovered.add(watch) && (queues.find(queue).isPresent() || !queues.isInherited(queue))) {
                polled.add(watch);
                QueueConsumer<?> consumer = queues.consumerOf(queue).orElse(null);
                guarded(watch, () -> QueueLog.started(watch.name, watch.queue.stats(), consumer));
            }
        }
        lazyQueues = absent;
    }

    private void run() {
        for (long tick = 0; !stopping; tick++) {
            long start = System.nanoTime();
            try {
                tick(start, tick % TICKS_PER_READING == 0);
            } catch (RuntimeException | Error e) {
                logMissedTick(e);
            }
            sleepUntil(start + TICK);
        }
        takeLastReading();
    }

    private void tick(long start, boolean reading) {
        if (reading && lazyQueues.stream().anyMatch(queues::exists)) {
            discover();
        }
        forEachPolled(watch -> watch.poll(reading));
        for (long delay = FIRST_RECHECK; delay < TICK && polled.stream().anyMatch(QueueWatch::hasNewMark); delay *= 2) {
            sleepUntil(start + delay);
            forEachPolled(QueueWatch::recheckNewMark);
        }
    }

    private void takeLastReading() {
        forEachPolled(watch -> watch.poll(true));
        forEachPolled(watch -> watch.logFinalLosses(System.nanoTime()));
    }

    private void forEachPolled(Consumer<QueueWatch> step) {
        polled.forEach(watch -> guarded(watch, () -> step.accept(watch)));
    }

    /** Runs a step that reads a queue. One of the user's own class may throw, and is then no longer polled. */
    private void guarded(QueueWatch watch, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            if (NestedExceptionUtils.getMostSpecificCause(e) instanceof OutOfMemoryError) {
                logMissedTick(e); // a full heap is not the queue's fault
            } else {
                QueueLog.log.error(QueueLog.subject(watch.name) + "cannot be read, so it is no longer watched.", e);
                polled.remove(watch);
            }
        }
    }

    /** The heap may be full, in which case even logging fails. The next tick makes up for the one that was missed. */
    private static void logMissedTick(Throwable fault) {
        try {
            QueueLog.log.debug("The monitor failed to check the queues, and will try again.", fault);
        } catch (RuntimeException | Error ignored) {
            // There is nowhere left to report it.
        }
    }

    private void sleepUntil(long deadline) {
        for (long left = deadline - System.nanoTime(); left > 0 && !stopping; left = deadline - System.nanoTime()) {
            LockSupport.parkNanos(this, left);
            Thread.interrupted(); // only stop() ends the thread, and a set flag would make it spin
        }
    }

    /** Ends the thread after a last reading, so that what was refused just before is still logged. */
    @Override
    public synchronized void stop() {
        Thread running = thread;
        if (running != null) {
            stopping = true;
            LockSupport.unpark(running);
            Threads.joinUninterruptibly(running, ChronoUnit.FOREVER.getDuration());
            thread = null;
        }
    }

    /** Logs what was refused since the stop, such as the pushes of beans that were being destroyed. */
    public synchronized void finish() {
        stop();
        takeLastReading();
    }

    @Override
    public boolean isRunning() {
        return thread != null;
    }

    @Override
    public int getPhase() {
        return phase;
    }
}
