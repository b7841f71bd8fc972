package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Leftover;
import java.time.Duration;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;

/** Hands over the elements of a transaction that has committed after their queue closed. */
public final class LateCommits {
    private static final Log log = LogFactory.getLog(LateCommits.class);

    /** How long the committing thread waits for a listener. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private LateCommits() {}

    /** Runs on the committing thread, and never throws, since the transaction has succeeded. */
    public static void handOver(ApplicationContext context, String queue, List<Leftover<?>> left) {
        log.warn("Queue '" + queue + "' could no longer take the " + left.size()
                + " element(s) of a transaction that has committed. They are lost unless a listener of "
                + LeftoverEvent.class.getSimpleName() + " saves them.");
        Handover.isolated(
                queue, () -> new LeftoverPublisher(context, PATIENCE).publish(new LeftoverEvent(queue, left)));
    }
}
