package io.fastqueue.spring.listener.internal;

import static io.fastqueue.spring.listener.internal.LeftoverPublisher.isolated;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;

/** Closes the queues of a context for good, and publishes what is left of each. A parent context's queue is left alone. */
final class Handover {

    /** The least time that durable queues get to store what they have accepted, even if the consumers used up the timeout. */
    private static final Duration MIN_FLUSH = Duration.ofSeconds(5);

    /** How long a listener of {@link LeftoverEvent} runs alone, before the next one is called beside it. */
    private static final Duration GRACE_PERIOD = Duration.ofSeconds(2);

    /** The least time that slow listeners get at the end. It is long, because giving up on one may lose elements. */
    private static final Duration MIN_LAST_WAIT = Duration.ofMinutes(1);

    private static final Log log = LogFactory.getLog(Handover.class);

    private final MonitoredQueues queues;
    private final CloseDeadline deadline;
    private final LeftoverPublisher publisher;

    Handover(MonitoredQueues queues, CloseDeadline deadline, ApplicationContext context) {
        this.queues = queues;
        this.deadline = deadline;
        this.publisher = new LeftoverPublisher(context, GRACE_PERIOD);
    }

    /** Runs once the consumers are suspended. All queues close first, so that nothing can enter one that was already emptied. */
    void run() {
        long start = System.nanoTime();
        Duration flush = deadline.remaining(MIN_FLUSH);
        List<IQueue<?>> all = queues.all();
        for (IQueue<?> queue : all) {
            if (!queues.isInherited(queue)) {
                isolated(queues.nameOf(queue), queue::close);
            }
        }
        for (IQueue<?> queue : all) {
            String name = queues.nameOf(queue);
            Leftovers left = new Leftovers();
            isolated(name, () -> collect(name, queue, flush.minusNanos(System.nanoTime() - start), left));
            isolated(name, () -> publish(name, queue, left));
        }
        publisher.awaitSlowCalls(deadline.remaining(MIN_LAST_WAIT));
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
        // The workers' log lines are rate-limited, so they may not have reached the total.
        long lost = stores.stream().mapToLong(DeadLetters::lost).sum();
        if (lost > 0) {
            log.error("Queue '" + name + "' lost " + lost + " dead letter(s) in all.");
        }
    }

    private void publish(String name, IQueue<?> queue, Leftovers left) {
        if (left.isEmpty()) {
            return;
        }
        boolean hasStages = queues.consumerOf(queue).orElse(null) instanceof Pipeline;
        String byKind = count(left, each -> Labels.of(each.kind()));
        String byStage = hasStages ? ", by stage " + count(left, Leftover::stage) : "";
        publisher.warnAndPublish(
                name, "closed with " + left.size() + " element(s) left " + byKind + byStage, left, false);
    }

    /** Counts the leftovers by group, as in <code>{backlog=3, dead-letter=1}</code>. */
    private static String count(Leftovers left, Function<Leftover<?>, String> group) {
        return left.stream()
                .collect(Collectors.groupingBy(group, TreeMap::new, Collectors.counting()))
                .toString();
    }
}
