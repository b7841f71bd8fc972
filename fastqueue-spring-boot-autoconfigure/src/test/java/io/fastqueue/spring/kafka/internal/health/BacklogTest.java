package io.fastqueue.spring.kafka.internal.health;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.kafka.internal.health.LagQuery.Span;
import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class BacklogTest {

    private final Backlog backlog = new Backlog(partition -> partition == 0 ? 0 : Backlog.NOT_OURS);
    private Uuid topicId = new Uuid(1, 1);

    private Lag at(long second, Span... spans) {
        long nanos = SECONDS.toNanos(second);
        return backlog.update(new LagQuery.Answer(true, topicId, List.of(spans), List.of(), null), nanos, nanos);
    }

    private static Lag lag(long size, long seconds) {
        return new Lag(size, Duration.ofSeconds(seconds));
    }

    @Test
    void aRecordIsAsOldAsTheFirstAnswerThatHadIt() {
        assertThat(at(0, new Span(0, 5, 5))).isNull();
        assertThat(at(100, new Span(0, 5, 8))).isEqualTo(lag(3, 0));
        assertThat(at(130, new Span(0, 5, 9))).isEqualTo(lag(4, 30));
        assertThat(at(140)).as("without the group's offsets").isNull();
        assertThat(at(200, new Span(0, 7, 9))).isEqualTo(lag(2, 100));
        assertThat(at(210, new Span(0, 8, 9))).isEqualTo(lag(1, 80));
        assertThat(at(220, new Span(0, 9, 9))).isNull();
    }

    @Test
    void aGroupThatKeepsUpIsNotBehindThoughItAlwaysHasALagAndOtherPartitionsStandStill() {
        at(0, new Span(0, 0, 1500), new Span(1, 0, 9));
        for (int step = 1; step < 500; step++) {
            assertThat(at(2L * step, new Span(0, 1000L * step, 1000L * step + 1500), new Span(1, 0, 9)))
                    .isEqualTo(lag(1500, 2));
        }
    }

    @Test
    void theRecordsOfANewTopicOrOfALogThatWasCutAreNew() {
        at(0, new Span(0, 0, 10));
        assertThat(at(100, new Span(0, 0, 4))).isEqualTo(lag(4, 0));
        topicId = new Uuid(2, 2);
        assertThat(at(200, new Span(0, 0, 20))).isEqualTo(lag(20, 0));
    }

    @Test
    void aLongHistoryIsBoundedAndGivesCloseLowerBounds() {
        EndHistory history = new EndHistory();
        int now = 10_000;
        for (int time = 0; time <= now; time++) {
            history.add(time, 0, time + 1);
        }

        assertThat(history.size()).isEqualTo(EndHistory.MAX_SIGHTINGS);
        assertThat(history.ageOf(0, now)).isEqualTo(now);
        for (long offset = 0; offset <= now; offset++) {
            assertThat(history.ageOf(offset, now)).isBetween(now - offset - now / 20, now - offset);
        }
    }
}
