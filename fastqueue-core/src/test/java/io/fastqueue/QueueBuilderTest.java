package io.fastqueue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The builder and the constructors. The contract suite tests what each setting does. */
class QueueBuilderTest {

    private final QueueBuilder<String> builder = QueueBuilder.named("events");

    @Test
    void theDefaultIsAnUnlimitedCQueueThatRejects() {
        IQueue<String> queue = builder.build();

        assertThat(queue).isInstanceOf(CQueue.class);
        assertThat(queue.name()).isEqualTo("events");
        assertThat(queue.stats()).isEqualTo(unused("cqueue", Overflow.REJECT, 131_072, 0, 0, 0));
    }

    @Test
    void everySettingReachesTheQueue() {
        IQueue<String> queue = builder.implementation(Implementation.STDQUEUE)
                .capacity(10_000)
                .rate(2.5)
                .burst(50)
                .maxBytes(64)
                .overflow(Overflow.DROP_OLDEST)
                .build();

        assertThat(queue).isInstanceOf(StdQueue.class);
        assertThat(queue.stats()).isEqualTo(unused("stdqueue", Overflow.DROP_OLDEST, 10_000, 64, 2.5, 50));
    }

    @Test
    void aQueueIsIndependentOfItsBuilderAndItsSiblings() {
        IQueue<String> first = builder.capacity(9000).build();
        IQueue<String> second = builder.capacity(10_000).maxBytes(5).build();

        second.push("abc");

        assertThat(first.stats()).isEqualTo(unused("cqueue", Overflow.REJECT, 9000, 0, 0, 0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " \t"})
    void aBlankNameIsRefused(String name) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> QueueBuilder.named(name))
                .withMessageContaining("name");
    }

    @Test
    void aNullSettingIsRefusedAtOnce() {
        assertThatNullPointerException().isThrownBy(() -> QueueBuilder.named(null));
        assertThatNullPointerException().isThrownBy(() -> builder.implementation(null));
        assertThatNullPointerException().isThrownBy(() -> builder.overflow(null));
        assertThatNullPointerException().isThrownBy(() -> builder.maxBytes(1, null));
        assertThatNullPointerException().isThrownBy(() -> builder.clock(null));
    }

    @Test
    void bothClassesHaveBothConstructors() {
        assertThat(new CQueue<>(8192).stats()).isEqualTo(unused("cqueue", Overflow.REJECT, 8192, 0, 0, 0));
        assertThat(new StdQueue<>(8192).stats()).isEqualTo(unused("stdqueue", Overflow.REJECT, 8192, 0, 0, 0));
        assertThat(new CQueue<>(9000, 10, 5).stats()).isEqualTo(unused("cqueue", Overflow.REJECT, 9000, 0, 10, 5));
        assertThat(new StdQueue<>(9000, 10, 5).stats()).isEqualTo(unused("stdqueue", Overflow.REJECT, 9000, 0, 10, 5));
    }

    @Test
    void theConstructorsCheckTheirArguments() {
        assertThatIllegalArgumentException().isThrownBy(() -> new CQueue<>(8191));
        assertThatIllegalArgumentException().isThrownBy(() -> new StdQueue<>(8191));
        assertThatIllegalArgumentException().isThrownBy(() -> new CQueue<>(8192, -1, 0));
        assertThatIllegalArgumentException().isThrownBy(() -> new StdQueue<>(8192, 1, -1));
    }

    @Test
    void aQueuePrintsItsNameButNoElement() {
        IQueue<String> queue = builder.build();
        queue.tryPushBulk(List.of("secret"));

        assertThat(queue.toString()).contains("events").doesNotContain("secret");
    }

    private static QueueStats unused(
            String implementation, Overflow overflow, int capacity, long maxBytes, double rate, long burst) {
        return new QueueStats(
                implementation,
                overflow,
                false,
                capacity,
                0,
                0,
                maxBytes,
                0,
                rate,
                burst,
                0,
                0,
                0,
                Map.of(),
                Duration.ZERO,
                0);
    }
}
