package io.fastqueue.soak;

import static io.fastqueue.testing.Call.FOREVER;

import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.SplittableRandom;

/** Random settings, which lean to the ends of their ranges. */
final class Dice {

    static final int MAX_ATTEMPTS = 3;

    private Dice() {}

    static boolean oneIn(int times, SplittableRandom random) {
        return random.nextInt(times) == 0;
    }

    static int pick(SplittableRandom random, int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    static <T> T any(T[] choices, SplittableRandom random) {
        return choices[random.nextInt(choices.length)];
    }

    /** Returns a time from -1 ns to half a millisecond. */
    static Duration tiny(SplittableRandom random) {
        return Duration.ofNanos(random.nextInt(1 << random.nextInt(20)) - 1);
    }

    /** Returns a tiny timeout, or one that only a wake-up ends. */
    static Duration timeout(SplittableRandom random) {
        return random.nextBoolean() ? FOREVER : tiny(random);
    }

    static int batchSize(SplittableRandom random) {
        return pick(random, 1, 7, 64, 256, 256, 256, 2000);
    }

    static Retry retry(int attempts, SplittableRandom random) {
        Retry retry = new Retry(
                attempts, random.nextBoolean() ? Duration.ZERO : tiny(random).abs(), Duration.ofMillis(1));
        return oneIn(4, random) ? retry : retry.notOn(Item.Poison.class);
    }
}
