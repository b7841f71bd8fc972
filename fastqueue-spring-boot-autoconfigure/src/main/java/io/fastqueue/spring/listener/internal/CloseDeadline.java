package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;

/**
 * Counts {@code shutdown-timeout} from the moment when a context begins to close. The phases that stop before the
 * consumers use up that time too. One of them can outlast it, as the web server does by waiting 30 s for a stuck request,
 * so a thread watches for that.
 */
public final class CloseDeadline implements ApplicationListener<ContextClosedEvent>, Ordered {

    /** The least time that earlier phases get, so that a short timeout does not close the queues under live requests. */
    private static final Duration MIN_FOR_EARLIER_PHASES = Duration.ofSeconds(20);

    private static final long POLL_MILLIS = 100;
    private static final Log log = LogFactory.getLog(CloseDeadline.class);

    private final Duration timeout;
    private final ApplicationContext context;
    private final LongSupplier clock;
    private final CountDownLatch reached = new CountDownLatch(1);
    private volatile Runnable whenOverdue = () -> {};
    private @Nullable Long start;

    /** Takes a {@code clock} of nanoseconds. */
    public CloseDeadline(Duration timeout, ApplicationContext context, LongSupplier clock) {
        this.timeout = timeout;
        this.context = context;
        this.clock = clock;
    }

    Duration timeout() {
        return timeout;
    }

    /** Sets what runs, on another thread, if the earlier phases take too long. */
    void whenOverdue(Runnable action) {
        whenOverdue = action;
    }

    /** Says that the earlier phases are over and the consumers are stopping, so the watching thread can end. */
    void reached() {
        reached.countDown();
    }

    /** Returns what is left of the timeout, or {@code least} if that is more. */
    Duration remaining(Duration least) {
        return Collections.max(List.of(timeout.minus(elapsed()), least));
    }

    /** Returns the time since the first call. The close event makes that call, except after a failed start-up, which has none. */
    private synchronized Duration elapsed() {
        long now = clock.getAsLong();
        if (start == null) {
            start = now;
        }
        return Duration.ofNanos(now - start);
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext().equals(context)) { // a child's event arrives here too
            Duration unused = elapsed();
            Threads.startDaemon("fastqueue-shutdown", this::watch);
        }
    }

    private void watch() {
        Duration limit = Collections.max(List.of(timeout, MIN_FOR_EARLIER_PHASES));
        try {
            while (!reached.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                if (elapsed().compareTo(limit) >= 0) {
                    log.warn("The shutdown began " + limit.toSeconds() + " s ago, and the web server or another bean is"
                            + " still stopping. The queues close now, so that their leftovers can still be saved in"
                            + " time. To wait longer, raise fastqueue.shutdown-timeout.");
                    whenOverdue.run();
                    return;
                }
            }
        } catch (InterruptedException expected) {
            // The closing thread does the work in its turn.
        }
    }

    /** Hears of the close first, since other listeners may take long or throw. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
