package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.worker.QueueConsumer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;

/**
 * Starts the {@link Consumers} with their context, and drains them when it stops. A plain stop keeps what is left in
 * memory; when the context closes, it is handed over.
 *
 * <p>It asks the context whether it is closing rather than listen for the event, which a child context also sends and
 * which another listener's exception can cut off.
 */
public final class ConsumerLifecycle implements SmartLifecycle, SmartInitializingSingleton {

    /**
     * Spring stops higher phases first. Consumers stop after everything that pushes (web servers and message containers near
     * the maximum, executors and schedulers at half of it), and before the connection factories and other resources at 0.
     */
    public static final int PHASE = Integer.MAX_VALUE / 4;

    /** The least time for the calls in progress, even if earlier phases of the close have used up the timeout. */
    private static final Duration MIN_DRAIN = Duration.ofSeconds(1);

    private final MonitoredQueues queues;
    private final Consumers consumers;
    private final CloseDeadline deadline;
    private final ConfigurableApplicationContext context;

    private boolean finishing;
    private volatile boolean handedOver;

    public ConsumerLifecycle(
            MonitoredQueues queues,
            Consumers consumers,
            CloseDeadline deadline,
            ConfigurableApplicationContext context) {
        this.queues = queues;
        this.consumers = consumers;
        this.deadline = deadline;
        this.context = context;
    }

    /**
     * Arranges a handover after a failed start-up too, which destroys the beans without closing the context. Beans are
     * destroyed in reverse order, so this one, registered last, runs while the others still exist.
     */
    @Override
    public void afterSingletonsInstantiated() {
        ((DefaultSingletonBeanRegistry) context.getBeanFactory())
                .registerDisposableBean(Handover.class.getName(), this::finish);
        deadline.whenOverdue(this::finish);
    }

    @Override
    public void start() {
        consumers.start();
    }

    @Override
    public void stop() {
        if (context.isClosed()) {
            finish();
        } else {
            consumers.suspend(deadline.timeout());
            consumers.suspendQueues();
        }
    }

    /** A pause drains nothing, and is left to {@link PauseLifecycle}. */
    @Override
    public boolean isPauseable() {
        return false;
    }

    /** Drains and hands over, once. A second caller waits, since it would go on to destroy the beans that save the leftovers. */
    private synchronized void finish() {
        if (finishing) {
            return;
        }
        finishing = true;
        try {
            deadline.reached();
            // The backlog of a parent context's queue is not ours to work off.
            queues.consumers().stream()
                    .filter(consumer -> queues.isInherited(consumer.queue()))
                    .forEach(QueueConsumer::pause);
            consumers.suspend(deadline.remaining(Collections.min(List.of(MIN_DRAIN, deadline.timeout()))));
            new Handover(queues, deadline, context).run();
        } finally {
            handedOver = true;
        }
    }

    /** Is true during the close even after an earlier stop, because Spring calls {@link #stop} only on a running bean. */
    @Override
    public boolean isRunning() {
        return consumers.isStarted() || (context.isClosed() && !handedOver);
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
