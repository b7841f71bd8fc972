package io.fastqueue.worker.internal.run;

import static io.fastqueue.worker.internal.run.FusionHeuristic.NANOS_PER_BATCH;
import static io.fastqueue.worker.internal.run.FusionHeuristic.NANOS_PER_ELEMENT;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FusionHeuristicTest {

    private static final long SECOND = 1_000_000_000;

    private final FusionHeuristic heuristic = new FusionHeuristic();

    @Test
    void aStageIsNotLightUntilSeveralBatchesHaveShownIt() {
        assertThat(heuristic.isLight()).isFalse();
        record(8, 1, 0);
        assertThat(heuristic.isLight()).isFalse();
        record(1, 1, 0);
        assertThat(heuristic.isLight()).isTrue();
    }

    @Test
    void aBatchIsLightUpToTheCostOfHandingItOver() {
        long handOver = NANOS_PER_BATCH + 100 * NANOS_PER_ELEMENT;
        record(100, 100, handOver + 1);
        assertThat(heuristic.isLight()).isFalse();
        record(9, 100, handOver);
        assertThat(heuristic.isLight()).isTrue();
    }

    @Test
    void twoHeavyBatchesEndFusionHoweverLongItHasLasted() {
        record(1000, 1, 0);
        record(1, 1, SECOND);
        assertThat(heuristic.isLight()).isTrue();
        record(1, 1, SECOND);
        assertThat(heuristic.isLight()).isFalse();
    }

    @Test
    void oneHeavyBatchMakesAStageUnsteadyForAWhile() {
        record(1000, 1, 0);
        assertThat(heuristic.isSteady()).isTrue();
        record(1, 1, SECOND);
        record(3, 1, 0);
        assertThat(heuristic.isSteady()).isFalse();
        record(1, 1, 0);
        assertThat(heuristic.isSteady()).isTrue();
    }

    @Test
    void aResetEndsFusionAtOnce() {
        record(1000, 1, 0);
        heuristic.reset();
        record(8, 1, 0);
        assertThat(heuristic.isLight()).isFalse();
    }

    private void record(int batches, int elements, long nanos) {
        for (int i = 0; i < batches; i++) {
            heuristic.record(elements, nanos);
        }
    }
}
