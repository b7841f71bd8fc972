package io.fastqueue.spring.listener.internal;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.DurableSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.core.NestedExceptionUtils;

/** Closes the queues of a context for good, and publishes what is left of each. A parent context's queue stays open. */
record Handover(MonitoredQueues queues, ApplicationEventPublisher events) {

    private static final Log log = LogFactory.getLog(Handover.class);

    /**
     * Runs once the consumers are suspended. All queues close first, so that nothing can enter one that was already emptied.
     *
     * @param flush the time that all durable queues together get to store what they have accepted
     */
    void run(Duration flush) {
        long start = System.nanoTime();
        Map<IQueue<?>, String> names = new LinkedHashMap<>();
        queues.names().forEach(name -> queues.queue(name).ifPresent(queue -> names.putIfAbsent(queue, name)));
        // The queue of a consumer bean need not be a bean of this context.
        queues.consumers().forEach(consumer -> names.computeIfAbsent(consumer.queue(), IQueue::name));
        names.forEach((queue, name) -> isolated(name, () -> close(queue)));
        names.forEach((queue, name) ->
                isolated(name, () -> publish(name, collect(name, queue, flush.minusNanos(System.nanoTime() - start)))));
    }

    private void close(IQueue<?> queue) {
        if (!queues.isInherited(queue)) {
            queue.close();
        }
    }

    private List<Leftover<?>> collect(String name, IQueue<?> queue, Duration flush) {
        List<Leftover<?>> left = new ArrayList<>();
        Optional<QueueConsumer<?>> consumer = queues.consumerOf(queue);
        if (consumer.isPresent()) {
            left.addAll(consumer.get().stop(Duration.ZERO));
            logLoss(name, consumer.get().deadLetters().lost());
        }
        if (queues.isInherited(queue)) {
            consumer.ifPresent(stopped -> giveBack(stopped, left));
        } else if (queue instanceof DurableSource durable) {
            left.addAll(durable.shutdown(flush));
            logLoss(name, durable.deadLetters().lost());
        } else if (!queue.isEmpty()) {
            queue.setRateLimit(0, 0);
            for (Object element = queue.tryPop(); element != null; element = queue.tryPop()) {
                left.add(new Leftover<>(element, Leftover.Kind.BACKLOG, name, null));
            }
        }
        return left;
    }

    /** Stopping a consumer also empties its queue. This returns that backlog to a parent context's queue, as far as it fits. */
    @SuppressWarnings("unchecked")
    private static void giveBack(QueueConsumer<?> consumer, List<Leftover<?>> left) {
        IQueue<Object> queue = (IQueue<Object>) consumer.queue();
        String first =
                consumer instanceof Pipeline pipeline ? pipeline.stageNames().get(0) : queue.name();
        left.removeIf(leftover -> leftover.kind() == Leftover.Kind.BACKLOG
                && leftover.stage().equals(first)
                && queue.tryPush(leftover.element()));
    }

    /** Logs the total, which the workers' rate-limited log lines may not have reached. */
    private static void logLoss(String name, long lost) {
        if (lost > 0) {
            log.error("Queue '" + name + "' lost " + lost + " dead letter(s) in all for lack of room.");
        }
    }

    private void publish(String name, List<Leftover<?>> left) {
        if (left.isEmpty()) {
            return;
        }
        Map<String, Integer> kinds = new TreeMap<>();
        left.forEach(leftover -> kinds.merge(Labels.of(leftover.kind()), 1, Integer::sum));
        log.warn("Queue '" + name + "' closed with " + left.size() + " element(s) left " + kinds
                + ". They are lost unless a listener of " + LeftoverEvent.class.getSimpleName() + " saves them.");
        events.publishEvent(new LeftoverEvent(name, left));
    }

    /** Catches a failure, so that the other queues are still handed over. An exception's message may quote an element, so it is not logged. */
    private static void isolated(String name, Runnable step) {
        try {
            step.run();
        } catch (Throwable e) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(e);
            Exception frames = new Exception(cause.getClass().getName());
            frames.setStackTrace(cause.getStackTrace());
            log.error("What was left in queue '" + name + "' may not have been saved.", frames);
        }
    }
}
