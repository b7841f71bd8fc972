package io.fastqueue.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fastqueue.QueueBuilder;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SettingsTest {

    private final Listener.Builder<Integer> builder =
            Listener.on(QueueBuilder.<Integer>named("orders").build());

    @Test
    void badSettingsAreRefusedByName() {
        assertRefused(() -> builder.concurrency(0), "concurrency");
        assertRefused(() -> builder.batchSize(0), "batchSize");
        assertRefused(() -> builder.deadLetterCapacity(-1), "deadLetterCapacity");
        assertRefused(() -> builder.linger(Duration.ofMillis(-1)), "linger");
        assertRefused(() -> builder.retry(Retry.attempts(0)), "maxAttempts");
        assertRefused(() -> builder.retry(new Retry(2, Duration.ofMillis(-1), Duration.ZERO)), "backoff");
    }

    private static void assertRefused(Runnable setting, String name) {
        assertThatIllegalArgumentException().isThrownBy(setting::run).withMessageStartingWith(name);
    }

    @Test
    void theBackOffDoublesUpToItsLimitAndNeverOverflows() {
        Retry retry = Retry.attempts(Integer.MAX_VALUE);

        assertThat(IntStream.of(1, 2, 3, 7, 8, 64, Integer.MAX_VALUE).mapToObj(retry::backoffAfter))
                .extracting(Duration::toMillis)
                .containsExactly(100L, 200L, 400L, 6400L, 10_000L, 10_000L, 10_000L);
    }
}
