package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.monitor.ConsumerSnapshot.StageStatus;
import io.fastqueue.spring.internal.monitor.TroubleRule.Finding;
import io.fastqueue.worker.internal.durable.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Why a queue's elements do not leave faster, and so why it is full, refusing, evicting or behind.
 *
 * @param cause a whole sentence
 * @param action what to do, as the start of a sentence, or null if only raising the key helps
 * @param key a setting to raise, or null if none would help
 */
record BacklogCause(
        String cause, @Nullable String action, @Nullable String key) {

    /** A queue that pops at this share of its rate limit is taken to be held back by that limit. */
    private static final double RATE_SHARE = 0.8;

    /** Finds the cause in the queue's storage, or else in its consumer. */
    static BacklogCause of(QueueSnapshot queue) {
        if (2L * queue.stats().delayed() > queue.stats().size()) {
            return new BacklogCause("Most of its elements were pushed for later.", "Shorten their delays", null);
        }
        return ofLine(queue);
    }

    /** Like {@link #of}, for the elements that are due. */
    static BacklogCause ofLine(QueueSnapshot queue) {
        Duration age = queue.traffic().oldestAge();
        Diagnosis storage = queue.durable() == null ? null : queue.durable().whenFull();
        if (storage != null && !waitsForRetryOrKey(queue, age)) {
            return new BacklogCause("It " + storage.cause() + ".", storage.remedy(), null);
        }
        return inConsumer(queue, age);
    }

    /** Like {@link #of}, but also explains a queue that was never seen full: its peak size misses some uses of its slots. */
    static BacklogCause ofLackOfSlots(QueueSnapshot queue) {
        QueueStats stats = queue.stats();
        if (stats.peakSize() >= stats.capacity() || !stats.heldAge().isZero()) {
            return of(queue);
        }
        String cause = "Open transactions, or elements held for a retry or behind their key, took up its room.";
        return new BacklogCause(cause, "Commit sooner", null);
    }

    /** Finds the cause for elements that wait only for the consumer, the oldest of them for {@code age}. */
    static BacklogCause inConsumer(QueueSnapshot queue, Duration age) {
        ConsumerSnapshot consumer = queue.consumer();
        String state = "Its " + consumer.noun() + " is " + Labels.of(consumer.state()) + ".";
        return switch (consumer.state()) {
            case PAUSED -> new BacklogCause(state, "Resume it", null);
            case STOPPED -> new BacklogCause(state, "Start it", null);
            case BLOCKED -> new BacklogCause(state, "Replay or discard its dead letters", null);
            case DEAD -> new BacklogCause(state, "Restart the application", null);
            case RUNNING -> inRunningConsumer(queue, age).namingKey(queue);
        };
    }

    /** Adds the key, if one has most of the backlog. */
    private BacklogCause namingKey(QueueSnapshot queue) {
        Lag lag = queue.durable() == null ? null : queue.durable().lag();
        long waiting = queue.stats().size() - queue.stats().delayed() + (lag == null ? 0 : lag.size());
        return queue.consumer()
                .largestKey()
                .filter(largest -> 2L * largest.count() > waiting)
                .map(largest -> new BacklogCause(cause + " " + inWords(largest), action, key))
                .orElse(this);
    }

    /** A trouble is logged, so it names a key only by its hash. */
    static String inWords(KeyBacklog.Figures key) {
        String error = key.lastError() == null ? "" : ", and last failed with " + key.lastError();
        return "The key #" + KeyBacklog.hashOf(key.key()) + " has " + key.count() + " element(s) waiting" + error + ".";
    }

    private static BacklogCause inRunningConsumer(QueueSnapshot queue, Duration age) {
        ConsumerSnapshot consumer = queue.consumer();
        StageStatus stuck = consumer.stuckStage().orElse(null);
        if (stuck != null) {
            String cause = "A call of its " + stuck.noun() + " is stuck.";
            return new BacklogCause(cause, "Set " + stuck.keyPrefix() + "timeout", null);
        }
        if (queue.failing() != null) {
            String cause = "Its " + queue.failing().stage().noun() + " is failing.";
            return new BacklogCause(cause, "Fix the cause of the failures", null);
        }
        if (consumer.saturated() != null) {
            return ofSaturated(consumer.saturated());
        }
        StageStatus bottleneck = consumer.bottleneck();
        if (bottleneck != null && bottleneck.throttledBy() != null) {
            String cause = "The rate limit of its " + bottleneck.noun() + " holds it back.";
            return new BacklogCause(cause, null, bottleneck.throttledBy());
        }
        double rate = queue.stats().rate();
        String rateKey = queue.keyPrefix() + "rate";
        if (popsAtItsRateLimit(queue)) {
            String limit = BigDecimal.valueOf(rate).stripTrailingZeros().toPlainString();
            return new BacklogCause("Its rate limit of " + limit + "/s holds it back.", null, rateKey);
        }
        // A sudden flood comes before the pop rate is measured, so the rate limit may yet turn out to be the cause.
        String suspect = rate != 0 && queue.traffic().poppedPerSecond() == 0 ? rateKey : null;
        if (consumer.stages().isEmpty()) {
            return new BacklogCause("It has no listener or pipeline.", "Consume faster", suspect);
        }
        if (waitsForRetryOrKey(queue, age)) {
            StageStatus first = consumer.stages().get(0);
            return new BacklogCause(
                    "Its elements wait for a retry, or behind their key.", shortenWaits(first), first.workersKey());
        }
        if (queue.haltedAs() != null) {
            String cause = "Its " + consumer.noun() + " was " + Labels.of(queue.haltedAs()) + ", and now runs again.";
            return new BacklogCause(cause, "Let it catch up", null);
        }
        String slowest = bottleneck == null ? consumer.noun() : bottleneck.noun();
        String action = bottleneck == null ? "Consume faster" : "Add workers with " + bottleneck.workersKey();
        return new BacklogCause("Its " + slowest + " is slower than the producers.", action, suspect);
    }

    /** More workers would not help such a stage, as it has idle ones. */
    static BacklogCause ofSaturated(StageStatus stage) {
        String cause = "Elements that wait for a retry, or behind their key, have filled the buffer of its "
                + stage.noun() + ".";
        return new BacklogCause(cause, shortenWaits(stage), stage.throttledBy());
    }

    private static String shortenWaits(StageStatus stage) {
        return "Look for a busy key, or shorten the waits under " + stage.keyPrefix() + "retry";
    }

    /** Returns whether a wait for a retry or behind a key makes up half of {@code age} or more. */
    private static boolean waitsForRetryOrKey(QueueSnapshot queue, Duration age) {
        Duration heldAge = queue.stats().heldAge();
        return !heldAge.isZero() && heldAge.multipliedBy(2).compareTo(age) >= 0;
    }

    private static boolean popsAtItsRateLimit(QueueSnapshot queue) {
        // The window of the pop rate can miss one element, which is all there is at a low rate.
        double popRate = queue.traffic().poppedPerSecond() + 1.0 / QueueHistory.RATE_INTERVALS;
        QueueStats stats = queue.stats();
        return stats.rate() != 0 && stats.popped() > 0 && popRate >= RATE_SHARE * stats.rate();
    }

    /** Returns a trouble's {@code symptom} followed by this cause. The remedy also names any {@code limits} to raise. */
    Finding explain(String symptom, String... limits) {
        String keys = Stream.concat(Stream.ofNullable(key), Stream.of(limits)).collect(Collectors.joining(" or "));
        String remedy = action == null ? "Raise " + keys : keys.isEmpty() ? action : action + ", or raise " + keys;
        return new Finding(symptom + cause, remedy + ".");
    }
}
