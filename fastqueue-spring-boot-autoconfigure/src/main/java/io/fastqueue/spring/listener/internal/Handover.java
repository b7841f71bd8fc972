package io.fastqueue.spring.listener.internal;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DurableSource;
import io.fastqueue.worker.internal.Leftovers;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;

/** Closes the queues of a context for good, and publishes what is left of each. A parent context's queue is left alone. */
final class Handover {

    /** The least time that durable queues get to store what they have accepted, even if the consumers used up the timeout. */
    private static final Duration MIN_FLUSH = Duration.ofSeconds(5);

    /** How long a listener of the event has to itself. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** The least time that slow listeners get at the end. It is long, because giving up on one may lose elements. */
    private static final Duration MIN_LAST_WAIT = Duration.ofMinutes(1);

    private static final Log log = LogFactory.getLog(Handover.class);

    private final MonitoredQueues queues;
    private final CloseDeadline deadline;
    private final LeftoverPublisher publisher;

    Handover(MonitoredQueues queues, CloseDeadline deadline, ApplicationContext context) {
        this.queues = queues;
        this.deadline = deadline;
        this.publisher = new LeftoverPublisher(context, PATIENCE);
    }

    /** Runs once the consumers are suspended. All queues close first, so that nothing can enter one that was already emptied. */
    void run() {
        long start = System.nanoTime();
        Duration flush = deadline.remaining(MIN_FLUSH);
        Map<IQueue<?>, String> names = new LinkedHashMap<>();
        queues.names().forEach(name -> queues.queue(name).ifPresent(queue -> names.putIfAbsent(queue, name)));
        // The queue of a consumer bean need not be a bean of this context.
        queues.consumers().forEach(consumer -> names.computeIfAbsent(consumer.queue(), IQueue::name));
        names.forEach((queue, name) -> isolated(name, () -> close(queue)));
        names.forEach((queue, name) -> {
            Leftovers left = new Leftovers();
            isolated(name, () -> collect(name, queue, flush.minusNanos(System.nanoTime() - start), left));
            isolated(name, () -> publish(name, queue, left));
        });
        publisher.awaitSlowCalls(deadline.remaining(MIN_LAST_WAIT));
    }

    private void close(IQueue<?> queue) {
        if (!queues.isInherited(queue)) {
            queue.close();
        }
    }

    private void collect(String name, IQueue<?> queue, Duration flush, Leftovers into) {
        boolean inherited = queues.isInherited(queue);
        Set<DeadLetters<?>> stores = new HashSet<>(); // a durable queue may share its store with its consumer
        queues.consumerOf(queue).ifPresent(consumer -> {
            into.append(inherited ? consumer.detach(Duration.ZERO) : consumer.stop(Duration.ZERO));
            stores.add(consumer.deadLetters());
        });
        if (!inherited && queue instanceof DurableSource durable) {
            into.append(durable.shutdown(flush));
            stores.add(durable.deadLetters());
        } else if (!inherited) {
            into.drain(queue, name);
        }
        logLoss(name, stores.stream().mapToLong(DeadLetters::lost).sum());
    }

    /** Logs the total, which the workers' rate-limited log lines may not have reached. */
    private static void logLoss(String name, long lost) {
        if (lost > 0) {
            log.error("Queue '" + name + "' lost " + lost + " dead letter(s) in all.");
        }
    }

    private void publish(String name, IQueue<?> queue, Leftovers left) {
        if (left.isEmpty()) {
            return;
        }
        boolean hasStages = queues.consumerOf(queue).orElse(null) instanceof Pipeline;
        log.warn("Queue '" + name + "' closed with " + left.size() + " element(s) left " + countByKind(left)
                + (hasStages ? ", by stage " + countByStage(left) : "")
                + ". They are lost unless a listener of " + LeftoverEvent.class.getSimpleName() + " saves them.");
        publisher.publish(new LeftoverEvent(name, left));
    }

    private static Map<String, Integer> countByKind(Leftovers left) {
        Map<Leftover.Kind, Integer> counts = new EnumMap<>(Leftover.Kind.class);
        left.forEach(leftover -> counts.merge(leftover.kind(), 1, Integer::sum));
        Map<String, Integer> byLabel = new TreeMap<>();
        counts.forEach((kind, count) -> byLabel.put(Labels.of(kind), count));
        return byLabel;
    }

    private static Map<String, Integer> countByStage(Leftovers left) {
        Map<String, Integer> counts = new TreeMap<>();
        left.forEach(leftover -> counts.merge(leftover.stage(), 1, Integer::sum));
        return counts;
    }

    /** Logs a step's failure, so that the other steps still run. */
    static void isolated(String name, Runnable step) {
        try {
            step.run();
        } catch (Throwable e) {
            logNotSaved(name, e);
        }
    }

    static void logNotSaved(String name, Throwable cause) {
        log.error("What was left in queue '" + name + "' may not have been saved.", cause);
    }
}
