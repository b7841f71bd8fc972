package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.monitor.Trouble.Kind;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A queue's refusals for one reason, or its evictions: a trouble from the first until there has been none for a while. */
final class Loss {

    private static final Duration RECOVERY = Duration.ofSeconds(30);

    private final String subject;
    private final Keys keys;
    private final @Nullable Refusal reason;
    private final Episode episode = new Episode(Duration.ZERO, RECOVERY);
    private @Nullable Trouble current;
    private long seen;
    private long inEpisode;
    private long logged;

    /** Creates the count of refusals or, without a reason, of evictions. */
    Loss(String subject, Keys keys, @Nullable Refusal reason) {
        this.subject = subject;
        this.keys = keys;
        this.reason = reason;
    }

    void observe(long now, QueueStats stats, Supplier<Holdup> holdup) {
        long fresh = (reason == null ? stats.evicted() : stats.rejected(reason)) - seen;
        seen += fresh;
        inEpisode += fresh;
        if (fresh > 0) {
            current = explain(stats, holdup);
        }
        switch (episode.observe(now, fresh > 0)) {
            case BEGAN -> warn(Objects.requireNonNull(current).cause() + " " + current.remedy());
            case GOES_ON -> warn(subject + total() + " in the last " + episode.seconds(now) + " s, and goes on.");
            case ENDED -> {
                QueueLog.log.info(subject + "has recovered. It " + total() + " in " + episode.seconds(now)
                        + " s, and none for " + RECOVERY.toSeconds() + " s.");
                current = null;
                inEpisode = 0;
                logged = 0;
            }
            case NOTHING -> {}
        }
    }

    @Nullable
    Trouble current() {
        return current;
    }

    /** Logs the total, if it has grown since the last line. */
    void finish() {
        if (inEpisode > logged) {
            warn(subject + total() + " up to the stop.");
        }
    }

    private void warn(String line) {
        logged = inEpisode;
        QueueLog.log.warn(line);
    }

    private String total() {
        return reason == null
                ? "evicted " + inEpisode + " element(s) (drop-oldest)"
                : "refused " + inEpisode + " element(s) (" + Labels.of(reason) + ")";
    }

    private Trouble explain(QueueStats stats, Supplier<Holdup> holdup) {
        // The backlog may be gone by now, so the peak size has to tell which limit was reached.
        boolean reachedCapacity = stats.peakSize() >= stats.capacity();
        String maxBytes = keys.queue() + "max-bytes";
        if (reason == null) {
            boolean bytesAreFuller = QueueSnapshot.percent(stats.bytesUsed(), stats.maxBytes())
                    > QueueSnapshot.percent(stats.size(), stats.capacity());
            boolean byBytes = stats.maxBytes() != 0 && (!reachedCapacity || bytesAreFuller);
            return lackOfRoom(holdup.get(), byBytes ? "max-bytes" : "capacity");
        }
        return switch (reason) {
            case FULL ->
                lackOfRoom(reachedCapacity || !stats.heldAge().isZero() ? holdup.get() : Holdup.UNSEEN, "capacity");
            case BYTES -> lackOfRoom(holdup.get(), "max-bytes");
            case OVERSIZED -> trouble("", "Push smaller elements, or raise " + maxBytes + ".");
            case STORAGE ->
                trouble("", "Free some disk space or, if its files are at their limit, raise " + maxBytes + ".");
            case CLOSED -> trouble("", "Stop the producers before the queue closes.");
        };
    }

    private Trouble lackOfRoom(Holdup holdup, String limit) {
        return trouble(" " + holdup.cause(), holdup.remedy(keys.queue() + limit));
    }

    private Trouble trouble(String why, String remedy) {
        return new Trouble(reason == null ? Kind.EVICTING : Kind.REFUSING, subject + total() + "." + why, remedy);
    }
}
