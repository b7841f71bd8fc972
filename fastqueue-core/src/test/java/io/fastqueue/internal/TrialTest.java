package io.fastqueue.internal;

import static io.fastqueue.internal.Trial.MAX_SKIPS;
import static io.fastqueue.internal.Trial.MIN_SKIPS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TrialTest {

    private static final long CREDIT = 10;

    private final Trial trial = new Trial(CREDIT);

    @Test
    void aTacticIsUsedUntilItsCreditIsGone() {
        assertThat(skipsAfter(1 - CREDIT)).isZero();
        assertThat(skipsAfter(-1)).isEqualTo(MIN_SKIPS);
    }

    @Test
    void gainsRestoreTheCreditButAddNothingToIt() {
        trial.record(1 - CREDIT);
        trial.record(100 * CREDIT);

        assertThat(skipsAfter(1 - CREDIT)).isZero();
        assertThat(skipsAfter(-1)).isEqualTo(MIN_SKIPS);
    }

    @Test
    void aTacticStartsAfreshHoweverMuchItLost() {
        skipsAfter(-100 * CREDIT);

        assertThat(skipsAfter(1 - CREDIT)).isZero();
    }

    @Test
    void theSkipsDoubleUpToALimit() {
        for (long skips = MIN_SKIPS; skips <= MAX_SKIPS; skips *= 2) {
            assertThat(skipsAfter(-CREDIT)).isEqualTo(skips);
        }
        assertThat(skipsAfter(-CREDIT)).isEqualTo(MAX_SKIPS);
    }

    @Test
    void oldFailuresAreForgottenSlowlyWhileTheTacticPays() {
        for (int i = 0; i < 10; i++) {
            skipsAfter(-CREDIT);
        }

        trial.record(1);
        assertThat(skipsAfter(-CREDIT)).isStrictlyBetween(MAX_SKIPS / 2, MAX_SKIPS);

        for (int i = 0; i < 1000; i++) {
            trial.record(1);
        }
        assertThat(skipsAfter(-CREDIT)).isEqualTo(MIN_SKIPS);
    }

    @Test
    void resumingEndsTheSkippingOnceAPartIsServedButNotTheDoubling() {
        trial.record(-CREDIT);

        trial.resume();
        assertThat(trial.takeTurn()).isFalse();

        trial.resume();

        assertThat(trial.takeTurn()).isTrue();
        assertThat(skipsAfter(-CREDIT)).isEqualTo(2 * MIN_SKIPS);
    }

    /** Records a gain, and counts the turns that are skipped before the next use. */
    private long skipsAfter(long gain) {
        trial.record(gain);
        long skips = 0;
        while (skips <= 2 * MAX_SKIPS && !trial.takeTurn()) {
            skips++;
        }
        return skips;
    }
}
