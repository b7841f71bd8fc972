package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Starts and stops all the consumers of a context together, since they may feed each other. One without {@code
 * auto-startup} is started only if it was running at the last stop.
 */
public final class Consumers {

    /** The time for durable queues to store what they have accepted. It is short, since the next start or close stores the rest. */
    private static final Duration FLUSH = Duration.ofSeconds(5);

    private static final Log log = LogFactory.getLog(Consumers.class);

    private final MonitoredQueues queues;
    private final Predicate<String> autoStartup;
    private volatile List<QueueConsumer<?>> runningAtStop = List.of();
    private volatile boolean started;

    /** Whether the context has started its consumers and not begun to stop them. This object's monitor guards it. */
    private boolean inService;

    /** {@code autoStartup} tells, by a queue's name, whether its consumer starts with the context. */
    public Consumers(MonitoredQueues queues, Predicate<String> autoStartup) {
        this.queues = queues;
        this.autoStartup = autoStartup;
    }

    void start() {
        started = true; // first, so that Spring stops the others if one cannot start
        queues.durable().forEach(DurableSource::start);
        for (QueueConsumer<?> consumer : queues.consumers()) {
            String queue = queues.nameOf(consumer.queue());
            if (autoStartup.test(queue) || runningAtStop.contains(consumer)) {
                consumer.start();
            } else if (consumer.state() == QueueConsumer.State.STOPPED) {
                log.info("Not starting the consumer of queue '" + queue + "', because listener.auto-startup is false.");
            }
        }
        setInService(true);
    }

    /** Starts one consumer and returns true, unless the context has stopped or is stopping, and so would not stop it. */
    public synchronized boolean tryStart(QueueConsumer<?> consumer) {
        if (inService) {
            consumer.start();
        }
        return inService;
    }

    private synchronized void setInService(boolean inService) {
        this.inService = inService;
    }

    /** Lets the consumers work off their backlogs, and ends their threads. */
    void suspend(Duration timeout) {
        stop(all -> QueueConsumer.suspend(all, timeout));
    }

    /** Lets the calls in progress finish, and ends the threads. */
    void halt(Duration timeout) {
        stop(all -> QueueConsumer.halt(all, timeout));
    }

    /** Has the durable queues let go of their partitions and clients, once the consumers have stopped. */
    void suspendQueues() {
        long start = System.nanoTime();
        queues.durable().forEach(queue -> queue.suspend(FLUSH.minusNanos(System.nanoTime() - start)));
    }

    private void stop(Consumer<List<QueueConsumer<?>>> how) {
        setInService(false);
        List<QueueConsumer<?>> all = queues.consumers();
        runningAtStop = all.stream()
                .filter(consumer -> consumer.state() != QueueConsumer.State.STOPPED)
                .toList();
        how.accept(all);
        started = false;
    }

    boolean isStarted() {
        return started;
    }
}
