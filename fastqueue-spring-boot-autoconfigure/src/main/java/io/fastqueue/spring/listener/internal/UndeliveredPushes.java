package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Leftover;
import java.time.Duration;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;

/** Hands over the elements that the end of a transaction keeps out of their queue, when no caller can be told. */
public final class UndeliveredPushes {
    private static final Log log = LogFactory.getLog(UndeliveredPushes.class);

    /** How long the transaction's thread waits for a listener. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private UndeliveredPushes() {}

    /** Takes some leftovers of one kind. It never throws, since the transaction is over. */
    public static void handOver(ApplicationContext context, String queue, List<Leftover<?>> left) {
        String elements = left.size() + " element(s) of a transaction";
        String problem = left.get(0).kind() == Leftover.Kind.IN_DOUBT
                ? "does not take the " + elements + " whose outcome is unknown"
                : "could no longer take the " + elements + " that has ended";
        log.warn("Queue '" + queue + "' " + problem + ". They are lost unless a listener of "
                + LeftoverEvent.class.getSimpleName() + " saves them.");
        LeftoverPublisher.isolated(
                queue, () -> new LeftoverPublisher(context, PATIENCE).publish(new LeftoverEvent(queue, left)));
    }
}
