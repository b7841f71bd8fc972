package io.fastqueue.worker.internal.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DeadLetterIdsTest {

    private final AtomicLong now =
            new AtomicLong(Instant.parse("2027-01-04T00:00:00Z").toEpochMilli());
    private final DeadLetterIds ids = new DeadLetterIds(now::get);

    @Test
    void aProcessThatStartsASecondLaterRepeatsNoIdOfALargeBurst() {
        long[] burst = LongStream.generate(ids::next).limit(100_000).toArray();
        now.addAndGet(1000);

        assertThat(burst).isSorted();
        assertThat(LongStream.of(burst).distinct().count()).isEqualTo(burst.length);
        assertThat(new DeadLetterIds(now::get).next()).isGreaterThan(burst[burst.length - 1]);
    }

    @Test
    void idsGrowThoughTheClockIsSetBack() {
        long first = ids.next();
        now.addAndGet(-3_600_000);
        DeadLetterIds restarted = new DeadLetterIds(now::get);
        restarted.skipPast(first);

        assertThat(ids.next()).isGreaterThan(first);
        assertThat(restarted.next()).isGreaterThan(first);
    }

    @Test
    void idsStayExactInABrowserForGenerations() {
        now.set(Instant.parse("2112-01-01T00:00:00Z").toEpochMilli());

        assertThat(ids.next()).isLessThan(DeadLetterIds.LIMIT).isLessThan(1L << 53);
    }
}
