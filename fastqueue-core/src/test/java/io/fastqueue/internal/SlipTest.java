package io.fastqueue.internal;

import static io.fastqueue.internal.Slip.MIN_GAIN;
import static io.fastqueue.internal.Slip.NEAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A slip shows in the looks at the backlog: there is one before the spin and one after it. */
class SlipTest {

    private final AtomicInteger looks = new AtomicInteger();
    private long backlog;
    private long gain;
    private final Slip slip = new Slip(() -> backlog + gain * looks.getAndIncrement());

    @BeforeEach
    void needsSeveralCores() {
        assumeTrue(Backoff.maySpin());
    }

    @Test
    void aSlipsOnlyWhileTheBacklogIsShort() {
        backlog = NEAR;
        assertThat(slips()).isFalse();

        backlog = NEAR - 1;
        assertThat(slips()).isTrue();
    }

    @Test
    void slippingGoesOnWhileItLetsTheProducersGetAhead() {
        gain = MIN_GAIN;

        for (int i = 0; i < 100; i++) {
            assertThat(slips()).isTrue();
        }
    }

    @Test
    void aSlipThatAddsLittleIsNotRepeatedForAWhile() {
        gain = MIN_GAIN - 1;
        assertThat(slips()).isTrue();

        for (int i = 0; i < Trial.MIN_SKIPS; i++) {
            slips();
            assertThat(looks).as("looks at the producers' cache line").hasValue(0);
        }
        assertThat(slips()).isTrue();
    }

    private boolean slips() {
        looks.set(0);
        slip.slip();
        return looks.get() == 2;
    }
}
