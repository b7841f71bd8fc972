package io.fastqueue.worker.internal;

import static io.fastqueue.worker.internal.Lightness.NANOS_PER_BATCH;
import static io.fastqueue.worker.internal.Lightness.NANOS_PER_ELEMENT;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LightnessTest {

    private static final long SECOND = 1_000_000_000;

    private final Lightness lightness = new Lightness();

    @Test
    void aStageIsNotLightUntilSeveralBatchesHaveShownIt() {
        assertThat(lightness.isLight()).isFalse();
        record(8, 1, 0);
        assertThat(lightness.isLight()).isFalse();
        record(1, 1, 0);
        assertThat(lightness.isLight()).isTrue();
    }

    @Test
    void aBatchIsLightUpToTheCostOfHandingItOver() {
        long handOver = NANOS_PER_BATCH + 100 * NANOS_PER_ELEMENT;
        record(100, 100, handOver + 1);
        assertThat(lightness.isLight()).isFalse();
        record(9, 100, handOver);
        assertThat(lightness.isLight()).isTrue();
    }

    @Test
    void twoHeavyBatchesEndFusionHoweverLongItHasLasted() {
        record(1000, 1, 0);
        record(1, 1, SECOND);
        assertThat(lightness.isLight()).isTrue();
        record(1, 1, SECOND);
        assertThat(lightness.isLight()).isFalse();
    }

    @Test
    void oneHeavyBatchMakesAStageUnsteadyForAWhile() {
        record(1000, 1, 0);
        assertThat(lightness.isSteady()).isTrue();
        record(1, 1, SECOND);
        record(3, 1, 0);
        assertThat(lightness.isSteady()).isFalse();
        record(1, 1, 0);
        assertThat(lightness.isSteady()).isTrue();
    }

    @Test
    void aResetEndsFusionAtOnce() {
        record(1000, 1, 0);
        lightness.reset();
        record(8, 1, 0);
        assertThat(lightness.isLight()).isFalse();
    }

    private void record(int batches, int elements, long nanos) {
        for (int i = 0; i < batches; i++) {
            lightness.record(elements, nanos);
        }
    }
}
