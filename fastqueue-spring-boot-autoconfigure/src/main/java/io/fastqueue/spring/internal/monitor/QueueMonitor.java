package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.Tally;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.NestedExceptionUtils;

/**
 * Watches all the queues of a context on one thread, which reads their counters. Nothing runs per element.
 *
 * <p>Once a second it reads every queue, for the rates and the {@link Troubles}. Ten times a second it marks those that are in use,
 * as {@link QueueHistory} describes. While a new mark is pending, it looks again at doubling delays, which resolves a wait
 * to within half of its length.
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
    private final Map<String, QueueHistory> histories = new ConcurrentHashMap<>();
    private final Map<String, Troubles> troubles = new ConcurrentHashMap<>();
    private final List<BiConsumer<String, Tally.Sample>> waitListeners = new CopyOnWriteArrayList<>();

    // While the monitor's thread runs, no other uses these.
    private final List<Watch> watches = new CopyOnWriteArrayList<>();
    private final List<Watch> rechecks = new ArrayList<>();
    private final List<String> undiscovered = new ArrayList<>();
    private boolean listed;

    private volatile @Nullable Thread thread;
    private volatile boolean stopping;

    /** Creates a monitor that runs in a life-cycle {@code phase}. {@code declared} finds a declared queue by bean name. */
    public QueueMonitor(MonitoredQueues queues, Function<String, Optional<Declared>> declared, int phase) {
        this.queues = queues;
        this.declared = declared;
        this.phase = phase;
    }

    /** Returns a snapshot of a queue, unless {@link MonitoredQueues#stats} is empty for it. */
    public Optional<QueueSnapshot> snapshot(String name) {
        return queues.queue(name)
                .flatMap(queue -> queues.stats(name)
                        .map(stats -> historyOf(name)
                                .snapshot(System.nanoTime(), stats)
                                .with(queue, queues.consumerOf(queue).orElse(null)))
                        .map(snapshot -> snapshot.with(troublesOf(name).of(snapshot))));
    }

    /** Returns what is known of the troubles of a consumer whose queue is no bean, and so is not watched. */
    public List<Trouble> troublesOf(QueueConsumer<?> consumer) {
        Consumption consumption = consumer instanceof Pipeline pipeline
                ? Consumption.of(pipeline.name(), pipeline.stats())
                : Consumption.of(
                        ((Listener<?>) consumer).stats(), new Keys(Keys.OF_QUEUE_BEAN, () -> Keys.OF_LISTENER_BEAN));
        return Faults.of(QueueLog.subject(consumer.queue().name()), null, consumption);
    }

    /** Has the monitor's thread pass each sample of a waiting time to a listener, with its queue's name. */
    public void onWait(BiConsumer<String, Tally.Sample> listener) {
        waitListeners.add(listener);
    }

    /** Returns how many of the elements that a queue counts as pushed were left by an earlier run. */
    public long foundAtStart(String name) {
        return declared.apply(name).map(Declared::found).orElse(0L);
    }

    private QueueHistory historyOf(String name) {
        return histories.computeIfAbsent(
                name,
                unused -> new QueueHistory(
                        foundAtStart(name),
                        sample -> waitListeners.forEach(listener -> listener.accept(name, sample))));
    }

    private Troubles troublesOf(String name) {
        return troubles.computeIfAbsent(name, unused -> {
            Optional<String> prefix = declared.apply(name).map(Declared::prefix);
            // The user's own queue takes no keys but those of a listener method.
            String listener = prefix.orElse("fastqueue.queues." + name + ".") + "listener.";
            return new Troubles(
                    name,
                    new Keys(
                            prefix.orElse(Keys.OF_QUEUE_BEAN),
                            () -> queues.hasListenerBean(name) ? Keys.OF_LISTENER_BEAN : listener));
        });
    }

    @Override
    public synchronized void start() {
        if (thread != null) {
            return;
        }
        if (!listed) {
            listed = true;
            undiscovered.addAll(queues.names());
        }
        undiscovered.removeIf(this::discover);
        stopping = false;
        Thread started = new Thread(this::run, "fastqueue-monitor");
        started.setDaemon(true);
        started.start();
        thread = started;
    }

    /** Starts to watch a queue. Returns false for a lazy one that does not exist yet. */
    private boolean discover(String name) {
        if (!queues.exists(name)) {
            return false;
        }
        queues.queue(name).ifPresent(bean -> watch(name, bean));
        return true;
    }

    private void watch(String name, IQueue<?> bean) {
        // This thread reads the queue as it was built. A test's spy would record its calls, and race with the stubbing.
        IQueue<?> queue = declared.apply(name).<IQueue<?>>map(Declared::queue).orElse(bean);
        QueueConsumer<?> consumer = queues.consumerOf(bean).orElse(null);
        Watch watch = new Watch(name, queue, consumer, historyOf(name), troublesOf(name));
        watches.add(watch);
        read(watch, () -> QueueLog.started(name, queue.stats(), consumer));
    }

    private void run() {
        for (long tick = 0; !stopping; tick++) {
            long start = System.nanoTime();
            try {
                look(start, tick % TICKS_PER_READING == 0);
            } catch (RuntimeException | Error e) {
                survive(e);
            }
            rechecks.clear();
            sleepUntil(start + TICK);
        }
        lastReading();
    }

    private void look(long start, boolean reading) {
        if (reading) {
            undiscovered.removeIf(this::discover);
        }
        watches.forEach(watch -> read(watch, () -> visit(watch, start, reading)));
        for (long delay = FIRST_RECHECK; delay < TICK && !rechecks.isEmpty(); delay *= 2) {
            sleepUntil(start + delay);
            List.copyOf(rechecks).forEach(watch -> read(watch, () -> recheck(watch)));
        }
    }

    /** The heap may be full, in which case even logging fails. The next look makes up for the one that was missed. */
    private static void survive(Throwable fault) {
        try {
            QueueLog.log.debug("The monitor has missed a look at the queues.", fault);
        } catch (RuntimeException | Error ignored) {
            // There is nowhere left to report it.
        }
    }

    private void lastReading() {
        watches.forEach(watch -> read(watch, () -> visit(watch, System.nanoTime(), true)));
        watches.forEach(watch -> watch.troubles.finish());
    }

    private void visit(Watch watch, long tickStart, boolean reading) {
        if (reading || !watch.queue.isEmpty() || watch.history.isActive(tickStart)) {
            QueueStats stats = watch.queue.stats();
            long now = System.nanoTime();
            if (watch.history.mark(now, stats)) {
                rechecks.add(watch);
            }
            if (reading) {
                watch.read(now, stats);
            }
        }
    }

    private void recheck(Watch watch) {
        QueueStats stats = watch.queue.stats();
        if (!watch.history.settle(System.nanoTime(), stats)) {
            rechecks.remove(watch);
        }
    }

    /** Runs a step that reads a queue. A queue of the user's own class may throw, and is then no longer watched. A full heap is not its fault. */
    private void read(Watch watch, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            if (NestedExceptionUtils.getMostSpecificCause(e) instanceof OutOfMemoryError) {
                survive(e);
                return;
            }
            QueueLog.log.error("Queue '" + watch.name + "' cannot be read, so it is no longer watched.", e);
            watches.remove(watch);
            rechecks.remove(watch);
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
        if (running == null) {
            return;
        }
        stopping = true;
        LockSupport.unpark(running);
        boolean interrupted = false;
        while (running.isAlive()) {
            try {
                running.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        thread = null;
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Logs what was refused since the stop, such as the pushes of beans that were being destroyed. */
    public synchronized void finish() {
        stop();
        lastReading();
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
