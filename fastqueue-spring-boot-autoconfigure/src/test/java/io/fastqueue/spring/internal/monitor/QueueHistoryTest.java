package io.fastqueue.spring.internal.monitor;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.worker.Percentiles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class QueueHistoryTest {

    private final IQueue<String> queue = QueueBuilder.<String>named("q").build();
    private final QueueHistory history = new QueueHistory(0, nanos -> {});

    /** Starts just before the clock wraps. */
    private static long at(long millis) {
        return Long.MAX_VALUE - 1000 + MILLISECONDS.toNanos(millis);
    }

    private QueueSnapshot.Traffic snapshot(long millis) {
        return history.traffic(at(millis), queue.stats());
    }

    @Test
    void ratesCoverTheLastFiveSecondsWhoeverAsks() {
        for (int second = 0; second <= 20; second++) {
            queue.tryPushBulk(Collections.nCopies(second <= 10 ? 1000 : 30, "x"));
            queue.tryPopBulk(20);
            history.count(at(1000L * second), queue.stats());
            snapshot(1000L * second + 1);
        }

        assertThat(snapshot(20_001).pushedPerSecond()).isEqualTo(30);
        assertThat(snapshot(20_900).poppedPerSecond()).isEqualTo(20);
        assertThat(snapshot(20_900).pushedPerSecond()).isEqualTo(30);
    }

    @Test
    void aShortWaitLiesBetweenTheLastTwoLooksAndIsForgottenAfterAMinute() {
        queue.push("x");
        assertThat(history.mark(at(0), queue.stats())).isTrue();
        assertThat(history.settle(at(4), queue.stats())).isTrue();
        queue.tryPop();
        assertThat(history.settle(at(8), queue.stats())).isFalse();
        assertThat(snapshot(8).waitTime().p50()).isEqualTo(ofMillis(6));

        assertThat(history.isActive(at(2000))).isFalse();
        history.mark(at(61_000), queue.stats());
        assertThat(snapshot(61_000).waitTime().p99()).isZero();
    }

    @Test
    void aBacklogThatCameAtOnceHasWaitingTimesWhileItDrains() {
        List<Long> passedOn = new ArrayList<>();
        QueueHistory history = new QueueHistory(0, sample -> passedOn.add(sample.nanos()));
        queue.tryPushBulk(Collections.nCopies(5000, "x"));
        history.mark(at(0), queue.stats());
        for (int tick = 1; tick <= 150; tick++) {
            queue.tryPopBulk(5); // 50 a second
            history.mark(at(100L * tick), queue.stats());
        }

        Percentiles waits = history.traffic(at(15_000), queue.stats()).waitTime();
        assertThat(waits.p50()).isBetween(Duration.ofSeconds(7), Duration.ofSeconds(8));
        assertThat(waits.p99()).isBetween(ofMillis(14_500), Duration.ofSeconds(15));
        assertThat(passedOn).hasSize(150).isSorted();

        history.mark(at(15_100), queue.stats());
        assertThat(passedOn).as("while nothing leaves").hasSize(150);
    }

    @Test
    void aBacklogOfAnEarlierRunGivesNoWaitingTimeToWhatIsBehindIt() {
        queue.tryPushBulk(Collections.nCopies(100, "found"));
        QueueHistory history = new QueueHistory(100, nanos -> {});
        queue.push("new");
        history.mark(at(0), queue.stats());
        queue.tryPopBulk(100);
        history.mark(at(100), queue.stats());

        assertThat(history.traffic(at(100), queue.stats()).waitTime().p99()).isZero();
    }

    @Test
    void theOldestAgeMovesOnAsElementsLeave() {
        queue.push("a");
        history.mark(at(0), queue.stats());
        queue.push("b");
        assertThat(history.mark(at(300), queue.stats())).isFalse();

        assertThat(snapshot(1000).oldestAge()).isEqualTo(Duration.ofSeconds(1));
        queue.tryPop();
        assertThat(snapshot(1000).oldestAge()).isEqualTo(ofMillis(700));
        queue.tryPop();
        assertThat(snapshot(1000).oldestAge()).isZero();
    }

    @Test
    void anEvictedElementHasLeft() {
        IQueue<String> dropping = QueueBuilder.<String>named("q")
                .maxBytes(1)
                .overflow(Overflow.DROP_OLDEST)
                .build();
        dropping.push("a");
        history.mark(at(0), dropping.stats());
        dropping.push("b");
        history.mark(at(100), dropping.stats());

        assertThat(history.traffic(at(150), dropping.stats()).oldestAge()).isEqualTo(ofMillis(50));
    }

    @Test
    void aBacklogOfHoursNeedsFewMarksAndKeepsItsAgesWithinOnePercent() {
        int ticks = 108_000;
        for (int tick = 0; tick < ticks; tick++) {
            queue.push("x");
            history.mark(at(100L * tick), queue.stats());
        }
        assertThat(history.pendingMarks()).isLessThan(1100);
        assertThat(snapshot(100L * ticks).oldestAge()).isEqualTo(Duration.ofHours(3));

        queue.tryPopBulk(ticks / 3);
        assertThat(snapshot(100L * ticks).oldestAge()).isBetween(Duration.ofMinutes(119), Duration.ofHours(2));
    }
}
