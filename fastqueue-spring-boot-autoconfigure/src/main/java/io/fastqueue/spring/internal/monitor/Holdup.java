package io.fastqueue.spring.internal.monitor;

import io.fastqueue.spring.internal.Labels;
import io.fastqueue.worker.internal.DurableSource.Diagnosis;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Why a queue's elements do not leave faster, which is the cause of its being full, refusing, evicting or behind.
 *
 * @param cause a whole sentence
 * @param action begins a sentence
 * @param keys the settings to raise
 */
record Holdup(String cause, @Nullable String action, List<String> keys) {

    /** That of a queue which has lacked slots without ever having been seen full. Its peak size counts neither of these. */
    static final Holdup UNSEEN = new Holdup(
            "Open transactions, or elements held for a retry or behind their key, took up its room.",
            "Commit sooner",
            List.of());

    /** A queue that pops at this share of its rate is taken to be held back by it. */
    private static final double RATE_SHARE = 0.8;

    /** Finds the holdup. {@code failing} is the stage that has that trouble, if any. */
    static Holdup of(
            QueueSnapshot queue, @Nullable Consumption consumer, Consumption.@Nullable Stage failing, Keys keys) {
        Diagnosis outside = queue.durable() == null ? null : queue.durable().whenFull();
        if (outside != null && !isHeld(queue, queue.oldestAge())) {
            return new Holdup("It " + outside.cause() + ".", outside.remedy(), List.of());
        }
        return ofConsumer(queue, queue.oldestAge(), consumer, failing, keys);
    }

    /** Finds the holdup of elements that wait for nothing but the consumer, the oldest of them for {@code age}. */
    static Holdup ofConsumer(
            QueueSnapshot queue,
            Duration age,
            @Nullable Consumption consumer,
            Consumption.@Nullable Stage failing,
            Keys keys) {
        Holdup standstill = consumer == null ? null : standstill(consumer, failing);
        if (standstill != null) {
            return standstill;
        }
        String rateKey = keys.queue() + "rate";
        if (isRateLimited(queue, consumer)) {
            String rate = BigDecimal.valueOf(queue.stats().rate())
                    .stripTrailingZeros()
                    .toPlainString();
            return new Holdup("Its rate limit of " + rate + "/s holds it back.", null, List.of(rateKey));
        }
        // The rate may yet turn out to be the limit, since a sudden flood comes before it can be measured.
        boolean unmeasured = queue.stats().rate() != 0 && queue.poppedPerSecond() == 0;
        List<String> perhaps = unmeasured ? List.of(rateKey) : List.of();
        if (consumer == null) {
            return new Holdup("It has no listener or pipeline.", "Consume faster", perhaps);
        }
        Consumption.Stage stage = consumer.bottleneck();
        if (stage != null && stage.limitKey() != null) {
            return new Holdup(
                    "The rate limit of its " + stage.noun() + " holds it back.", null, List.of(stage.limitKey()));
        }
        if (isHeld(queue, age)) {
            Consumption.Stage first = consumer.stages().get(0);
            return new Holdup(
                    "Its elements wait for a retry, or behind their key.",
                    "Look for a busy key, or shorten the waits under " + first.keys() + "retry",
                    List.of(first.workersKey()));
        }
        return stage == null
                ? new Holdup("Its " + consumer.noun() + " takes less than is pushed.", "Consume faster", perhaps)
                : new Holdup(
                        "Its " + stage.noun() + " takes less than is pushed.",
                        "Consume faster with " + stage.workersKey(),
                        perhaps);
    }

    private static boolean isHeld(QueueSnapshot queue, Duration age) {
        Duration heldAge = queue.stats().heldAge();
        return !heldAge.isZero() && heldAge.multipliedBy(2).compareTo(age) >= 0;
    }

    /** Returns why a consumer does little or nothing, or null if it is at work. */
    private static @Nullable Holdup standstill(Consumption consumer, Consumption.@Nullable Stage failing) {
        String is = "Its " + consumer.noun() + " is " + Labels.of(consumer.state()) + ".";
        return switch (consumer.state()) {
            case PAUSED -> new Holdup(is, "Resume it", List.of());
            case STOPPED -> new Holdup(is, "Start it", List.of());
            case BLOCKED -> new Holdup(is, "Replay or discard its dead letters", List.of());
            case DEAD -> new Holdup(is, "Restart the application", List.of());
            case RUNNING ->
                consumer.stages().stream()
                        .filter(Consumption.Stage::stuck)
                        .findFirst()
                        .map(stage -> new Holdup(
                                "A call of its " + stage.noun() + " is stuck.",
                                "Set " + stage.keys() + "timeout",
                                List.of()))
                        .orElse(
                                failing == null
                                        ? null
                                        : new Holdup(
                                                "Its " + failing.noun() + " is failing.",
                                                "Mend what makes it fail",
                                                List.of()));
        };
    }

    private static boolean isRateLimited(QueueSnapshot queue, @Nullable Consumption consumer) {
        double rate = queue.stats().rate();
        if (rate == 0) {
            return false;
        }
        if (consumer != null && consumer.rateLimited()) {
            return true;
        }
        // The window of the pop rate can miss one element, which is all there is at a low rate.
        double popped = queue.poppedPerSecond() + 1.0 / QueueHistory.RATE_INTERVALS;
        Consumption.Stage stage = consumer == null ? null : consumer.bottleneck();
        boolean stageIsLimited = stage != null && stage.limitKey() != null;
        return !stageIsLimited && queue.stats().popped() > 0 && popped >= RATE_SHARE * rate;
    }

    /** Returns the sentence that says what to do. {@code limit} is a further setting to raise, if one would help. */
    String remedy(@Nullable String limit) {
        String raise = Stream.concat(keys.stream(), Stream.ofNullable(limit)).collect(Collectors.joining(" or "));
        if (action == null) {
            return "Raise " + raise + ".";
        }
        return action + (raise.isEmpty() ? "" : ", or raise " + raise) + ".";
    }
}
