package io.fastqueue.internal;

import static io.fastqueue.internal.WaitStrategy.BASELINE_PERIOD_NANOS;
import static io.fastqueue.internal.WaitStrategy.MAX_SPIN_NANOS;
import static io.fastqueue.internal.WaitStrategy.NAP_NANOS;
import static io.fastqueue.internal.WaitStrategy.PARK_COST_NANOS;
import static io.fastqueue.internal.WaitStrategy.PAUSE_NANOS;
import static io.fastqueue.internal.WaitStrategy.POLL_NANOS;
import static io.fastqueue.internal.WaitStrategy.Tactic.NAP;
import static io.fastqueue.internal.WaitStrategy.Tactic.PARK;
import static io.fastqueue.internal.WaitStrategy.Tactic.SPIN;
import static io.fastqueue.internal.WaitStrategy.WINDOW_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.WaitStrategy.Tactic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules in the comment of {@link WaitStrategy}, on a fake clock. */
class WaitStrategyTest {

    /** The elements that a steady stream moves in a window. */
    private static final long STREAM = 1000;

    /** It wraps at the end of the first window, as {@link System#nanoTime()} may. */
    private long now = Long.MAX_VALUE - WINDOW_NANOS + 1;

    private long position;
    private long slack = 1 << 20;
    private final WaitStrategy strategy = new WaitStrategy(() -> position, () -> slack, now);

    @Test
    void nobodyNapsBeforeAWholeWindowIsMeasured() {
        position += STREAM;

        assertThat(strategy.begin(now + WINDOW_NANOS - 1, false)).isEqualTo(PARK);
        assertThat(strategy.begin(now + WINDOW_NANOS, false)).isEqualTo(NAP);
    }

    @ParameterizedTest
    @CsvSource({"0, PARK", "39, PARK", "41, NAP"})
    void napsNeedARateThatBringsSeveralElementsEach(long moved, Tactic tactic) {
        assertThat(afterWindow(moved)).isEqualTo(tactic);
    }

    @Test
    void theRateCountsAllTheTimeSinceTheLastWindow() {
        now += 100 * WINDOW_NANOS;

        assertThat(afterWindow(STREAM)).isEqualTo(PARK);
    }

    @ParameterizedTest
    @CsvSource({"0, PARK", "499, PARK", "501, NAP"})
    void napsNeedSlackForMuchLongerThanOneLasts(long slack, Tactic tactic) {
        this.slack = slack;

        assertThat(afterWindow(STREAM)).isEqualTo(tactic);
    }

    @ParameterizedTest
    @CsvSource({"true, 20001, true", "true, 19999, false", "false, 20001, false"})
    void onlyProducersBehindALongBacklogNapLong(boolean producers, long slack, boolean napsLong) {
        this.slack = slack;
        if (producers) {
            strategy.allowLongNaps();
        }

        assertThat(afterWindow(STREAM)).isEqualTo(NAP);
        assertThat(strategy.napNanos()).isEqualTo(napsLong ? WaitStrategy.LONG_NAP_NANOS : WaitStrategy.NAP_NANOS);
    }

    @Test
    void nappingEndsWhenTheSlackDoes() {
        startNapping();
        slack = 1;

        assertThat(afterWindow(STREAM)).isEqualTo(PARK);
    }

    @Test
    void aNapComesBeforeASpin() {
        startNapping();

        assertThat(strategy.begin(now, true)).isEqualTo(NAP);
    }

    @ParameterizedTest
    @CsvSource({"740, PARK", "760, NAP"})
    void nappingFailsIfItLowersTheRate(long moved, Tactic tactic) {
        startNapping();

        assertThat(afterWindow(moved)).isEqualTo(tactic);
    }

    @ParameterizedTest
    @CsvSource({"500, NAP", "501, PARK"})
    void nappingFailsIfItSavesFewWakeUps(int waits, Tactic tactic) {
        startNapping();
        for (int i = 1; i < waits; i++) {
            strategy.begin(now, false);
        }

        assertThat(afterWindow(STREAM)).isEqualTo(tactic);
    }

    @ParameterizedTest
    @CsvSource({"2, 2, 0, NAP", "2, 3, 0, PARK", "2, 0, 2, NAP", "2, 0, 3, PARK"})
    void nappingFailsIfMostNapsAreEmptyOrFarTooLong(int useful, int empty, int overslept, Tactic tactic) {
        startNapping();
        nap(useful, NAP_NANOS, 1);
        nap(empty, NAP_NANOS, 0);
        nap(overslept, WINDOW_NANOS, 1);

        assertThat(afterWindow(STREAM)).isEqualTo(tactic);
    }

    @Test
    void eachWindowIsJudgedByItsOwnNaps() {
        startNapping();
        nap(10, NAP_NANOS, 1);
        assertThat(afterWindow(STREAM)).isEqualTo(NAP);

        nap(1, NAP_NANOS, 0);

        assertThat(afterWindow(STREAM)).isEqualTo(PARK);
    }

    @Test
    void everySoOftenAllQueuesMeasureTheRateAnewAtTheSameTime() {
        WaitStrategy later = new WaitStrategy(() -> position, () -> slack, now);
        for (int i = 0; i < BASELINE_PERIOD_NANOS / WINDOW_NANOS + 1; i++) {
            assertThat(afterWindow(STREAM)).isEqualTo(NAP);
            assertThat(i < 50 || later.begin(now, false) == NAP).isTrue();
        }
        assertThat(afterWindow(STREAM)).isEqualTo(PARK);
        assertThat(later.begin(now, false)).isEqualTo(PARK);
        assertThat(afterWindow(2 * STREAM)).isEqualTo(NAP);
        assertThat(afterWindow(STREAM)).as("at half of the new baseline").isEqualTo(PARK);
    }

    @Test
    void nappingIsSkippedForAWhileAfterThreeBadWindows() {
        for (int i = 0; i < 3; i++) {
            startNapping();
            assertThat(afterWindow(STREAM / 2)).isEqualTo(PARK);
        }

        for (int i = 0; i < Trial.MIN_SKIPS; i++) {
            assertThat(afterWindow(STREAM)).isEqualTo(PARK);
        }
        assertThat(afterWindow(STREAM)).isEqualTo(NAP);
    }

    @Test
    void goodWindowsMakeUpForAnOccasionalBadOne() {
        for (int i = 0; i < 20; i++) {
            startNapping();
            afterWindow(STREAM);
            afterWindow(STREAM);
            assertThat(afterWindow(STREAM / 2)).isEqualTo(PARK);
        }
    }

    @Test
    void onlyAThreadThatMaySpinDoes() {
        assertThat(strategy.begin(now, false)).isEqualTo(PARK);
        assertThat(strategy.begin(now, true)).isEqualTo(SPIN);
    }

    @Test
    void aNewSpinnerReplacesTheOldOne() {
        long first = strategy.beginSpin();
        long second = strategy.beginSpin();

        assertThat(strategy.keepsSpinning(first, 0)).isFalse();
        assertThat(strategy.keepsSpinning(second, 0)).isTrue();
    }

    @Test
    void aSpinIsBounded() {
        long ticket = strategy.beginSpin();

        assertThat(strategy.keepsSpinning(ticket, MAX_SPIN_NANOS - 1)).isTrue();
        assertThat(strategy.keepsSpinning(ticket, MAX_SPIN_NANOS)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1, SPIN", "2, PARK"})
    void spinningFailsIfItCostsMoreThanParking(long parks, Tactic tactic) {
        for (int i = 0; i < 1000; i++) {
            strategy.spun(parks * PARK_COST_NANOS, false);
        }

        assertThat(strategy.begin(now, true)).isEqualTo(tactic);
    }

    @Test
    void aShortSpinThatEndsInAParkIsALoss() {
        for (int i = 0; i < 1000; i++) {
            strategy.spun(PARK_COST_NANOS / 2, true);
        }

        assertThat(strategy.begin(now, true)).isEqualTo(PARK);
    }

    @Test
    void spinningSurvivesAFewLongSpinsAndIsThenSkippedForAWhile() {
        assertThat(spinInVain()).isBetween(3, 6);

        for (int i = 1; i < Trial.MIN_SKIPS; i++) {
            assertThat(strategy.begin(now, true)).isEqualTo(PARK);
        }
        assertThat(strategy.begin(now, true)).isEqualTo(SPIN);
    }

    @Test
    void spinningResumesWhenTwoParksInARowAreSignalledAtOnce() {
        spinInVain();

        strategy.signalledAfter(0);
        strategy.signalledAfter(PARK_COST_NANOS);
        strategy.signalledAfter(0);
        assertThat(strategy.begin(now, true)).isEqualTo(PARK);

        strategy.signalledAfter(0);
        assertThat(strategy.begin(now, true)).isEqualTo(SPIN);
    }

    @Test
    void aSpinnerPollsOnlyWhileItsSideMovesOneElementPerWait() {
        position += 2;
        assertThat(strategy.lookInterval()).isEqualTo(PAUSE_NANOS);

        position++;
        assertThat(strategy.lookInterval()).isEqualTo(POLL_NANOS);

        assertThat(strategy.lookInterval()).isEqualTo(PAUSE_NANOS);
    }

    /** Lets a window pass, and returns the tactic of the first wait after it, for a thread that may not spin. */
    private Tactic afterWindow(long moved) {
        now += WINDOW_NANOS;
        position += moved;
        return strategy.begin(now, false);
    }

    private void startNapping() {
        assertThat(afterWindow(STREAM)).isEqualTo(NAP);
    }

    private void nap(int times, long nanos, long moved) {
        for (int i = 0; i < times; i++) {
            position += moved;
            strategy.napped(nanos, position - moved);
        }
    }

    /** Spins to the limit in every wait until one parks, and returns the number of spins. */
    private int spinInVain() {
        int spins = 0;
        for (; spins < 100 && strategy.begin(now, true) == SPIN; spins++) {
            strategy.spun(MAX_SPIN_NANOS, true);
        }
        return spins;
    }
}
