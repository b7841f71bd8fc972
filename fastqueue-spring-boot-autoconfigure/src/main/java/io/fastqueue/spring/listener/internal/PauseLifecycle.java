package io.fastqueue.spring.listener.internal;

import java.time.Duration;
import org.springframework.context.SmartLifecycle;

/**
 * Halts the consumers when a context pauses, as the test framework makes an idle one do, and leaves the backlogs queued.
 *
 * <p>Spring calls the same {@code stop()} for a pause as for a stop, but a pause skips {@link ConsumerLifecycle}. This
 * comes just after it, and so finds the consumers running only in a pause.
 */
public final class PauseLifecycle implements SmartLifecycle {

    private final Consumers consumers;
    private final Duration timeout;

    /** Takes the {@code timeout} for the calls in progress. */
    public PauseLifecycle(Consumers consumers, Duration timeout) {
        this.consumers = consumers;
        this.timeout = timeout;
    }

    /** Leaves the start to {@link ConsumerLifecycle}, which a restart finds stopped. */
    @Override
    public void start() {}

    @Override
    public void stop() {
        consumers.halt(timeout);
        consumers.suspendQueues();
    }

    @Override
    public boolean isRunning() {
        return consumers.isStarted();
    }

    @Override
    public int getPhase() {
        return ConsumerLifecycle.PHASE - 1;
    }
}
