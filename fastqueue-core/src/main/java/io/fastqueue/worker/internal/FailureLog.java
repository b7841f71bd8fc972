package io.fastqueue.worker.internal;

import io.fastqueue.PushContext;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Logs the troubles of one consumer or stage, each kind at most once in ten seconds. An error's kind is its chain of
 * classes and the place where its root was thrown. Exceptions are logged as they were thrown, and elements never.
 */
public final class FailureLog {

    /** The name of the logger. */
    public static final String NAME = "io.fastqueue.worker";

    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int MAX_KINDS = 1000;

    /** One frame is too few: it is often a factory or a check, such as {@code requireNonNull}, that many places share. */
    private static final int FRAMES_PER_KIND = 8;

    /** Where the lines go. */
    public interface Output {
        void log(Level level, String line, @Nullable Throwable error);
    }

    private static volatile Output logger = System.getLogger(NAME)::log;

    private final String title;
    private final AtomicLong failures = new AtomicLong();

    /** When each kind was last logged. Guarded by itself. */
    private final Map<Object, Long> loggedAt = new HashMap<>();

    /** Takes the name of the consumer or stage, with which each line begins. */
    public FailureLog(String title) {
        this.title = title;
    }

    /**
     * Sends all further lines to another logger. The default one goes through {@code java.util.logging}, which drops its
     * handlers as soon as the JVM begins to shut down, and so before the queues have drained.
     */
    public static void redirectTo(Output other) {
        logger = other;
    }

    public void failed(int elements, int attempts, boolean recovered, Throwable error, @Nullable PushContext context) {
        long total = failures.addAndGet(elements);
        String outcome = recovered ? "The recoverer has taken them." : "They are kept as dead letters.";
        String hint = elements > 1
                ? " To find the bad elements of a failing batch, set retry.max-attempts to 2 or more, or replay the"
                        + " dead letters. The batch is then split until they are alone."
                : "";
        log(
                "failed",
                Level.WARNING,
                () -> " failed on " + elements + " element(s) after " + attempts + " attempt(s), " + total + " in all. "
                        + outcome + hint,
                error,
                context);
    }

    public void retrying(int attempt, int maxAttempts, Throwable error, @Nullable PushContext context) {
        log(
                "retrying",
                Level.WARNING,
                () -> " failed in attempt " + attempt + " of " + maxAttempts + ", and will retry.",
                error,
                context);
    }

    public void notRecovered(Throwable error, @Nullable PushContext context) {
        log("recoverer", Level.ERROR, () -> " keeps a dead letter because its recoverer threw.", error, context);
    }

    public void slowed(Throwable error) {
        log(
                "slowed",
                Level.WARNING,
                () -> " fails on every call, so it slows down to one call a second until a call succeeds. If the cause"
                        + " is bad input and not an outage, list the error in retry.not-on.",
                error,
                null);
    }

    public void keySlowed(Throwable error) {
        log(
                "key slowed",
                Level.WARNING,
                () -> " fails on every call for one key, so that key is slowed to one call a second"
                        + " until a call succeeds. Other keys are not slowed.",
                error,
                null);
    }

    public void blocked(int letters) {
        log(
                "blocked",
                Level.ERROR,
                () -> " is blocked, and takes no more elements: its " + letters + " dead letter(s) fill their store."
                        + " Replay, discard or drain them, through deadLetters() or the endpoint. To drop the oldest"
                        + " instead, set dead-letter-overflow: drop-oldest.",
                null,
                null);
    }

    public void lost(long total, int capacity, long maxBytes) {
        log(
                "lost",
                Level.ERROR,
                () -> " has lost " + total + " dead letter(s) so far. It drops the oldest, because it keeps at most "
                        + capacity
                        + (maxBytes > 0 ? " or " + maxBytes + " bytes" : "")
                        + ". Replay or drain the dead letters, or raise that limit.",
                null,
                null);
    }

    /** Logs on a thread of its own, since the caller is the {@link Timekeeper}, which no appender may hold up. */
    public void stuck(Thread thread, Duration age) {
        Exception place = new Exception("The stack of " + thread.getName());
        place.setStackTrace(thread.getStackTrace());
        Runnable report = () -> log(
                "stuck",
                Level.WARNING,
                () -> " has been in one call for " + age.toSeconds() + " s. Set a timeout to interrupt such calls.",
                place,
                null);
        Thread reporter = new Thread(report, "fastqueue-stuck-report");
        reporter.setDaemon(true);
        reporter.start();
    }

    /** Says why an element has become a dead letter without a call. */
    public void unhandled(String why) {
        log(why, Level.WARNING, () -> " has a new dead letter. " + why + ".", null, null);
    }

    public void noSpace(Path directory, IOException cause) {
        log(
                "space",
                Level.ERROR,
                () -> " refuses pushes until there is space for another file in " + directory + ": "
                        + cause.getMessage(),
                null,
                null);
    }

    /** Logs a line that is never left out, and goes on from the title. */
    public void always(Level level, String what) {
        try {
            logger.log(level, title + what, null);
        } catch (RuntimeException ignored) {
            // As in log.
        }
    }

    public void fault(Throwable fault) {
        log("fault", Level.ERROR, () -> " failed outside a handler, but keeps running.", fault, null);
    }

    @SuppressWarnings("try")
    private void log(
            String event,
            Level level,
            Supplier<String> what,
            @Nullable Throwable error,
            @Nullable PushContext context) {
        try {
            if (isDue(error == null ? event : List.of(event, kindOf(error)))) {
                try (AutoCloseable entered = context == null ? null : context.enter()) {
                    logger.log(level, title + what.get(), error);
                }
            }
        } catch (Throwable ignored) {
            // There is nowhere left to report it, and it must neither end a worker nor have an element handled again.
        }
    }

    private static Object kindOf(Throwable error) {
        List<Throwable> causes = Causes.of(error);
        // The worker's own frames are left out, since they differ between a timed call and a plain one.
        List<StackTraceElement> place = Arrays.stream(
                        causes.get(causes.size() - 1).getStackTrace())
                .limit(FRAMES_PER_KIND)
                .takeWhile(frame -> !frame.getClassName().startsWith(FailureLog.class.getPackageName()))
                .toList();
        return List.of(causes.stream().map(cause -> cause.getClass().getName()).toList(), place);
    }

    private boolean isDue(Object kind) {
        long now = System.nanoTime();
        synchronized (loggedAt) {
            Long last = loggedAt.get(kind);
            if (last != null && now - last < INTERVAL_NANOS) {
                return false;
            }
            if (loggedAt.size() >= MAX_KINDS) {
                loggedAt.clear();
            }
            loggedAt.put(kind, now);
            return true;
        }
    }
}
