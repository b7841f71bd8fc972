package io.fastqueue.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackoffTest {

    @AfterEach
    void clearTheFlag() {
        Thread.interrupted();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, Integer.MAX_VALUE})
    void aPauseLeavesTheInterruptFlagAsItWas(int round) {
        Backoff.pause(round);
        assertThat(Thread.interrupted()).isFalse();

        Thread.currentThread().interrupt();
        Backoff.pause(round);
        assertThat(Thread.interrupted()).isTrue();
    }

    /** The naps add up to 50 ms and the bound is a lower one, so a slow machine cannot fail this. */
    @Test
    void anInterruptedThreadStillGivesUpItsCore() {
        Thread.currentThread().interrupt();
        long start = System.nanoTime();

        for (int i = 0; i < 40; i++) {
            Backoff.pause(Integer.MAX_VALUE);
        }

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(25));
    }
}
