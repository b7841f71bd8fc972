package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.LINKED_BLOCKING;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {

    private final List<Fork> forks = new ArrayList<>();
    private Row row = twiceTheJdk(Metric.SPEED);

    @Test
    void theRatioIsOfMediansAndToTheBestPeer() {
        add(CQUEUE, 10, 90, 50);
        add(ARRAY_BLOCKING, 5, 80, 6);
        add(LINKED_BLOCKING, 20, 19, 21);

        assertThat(report().targets())
                .endsWith("| 1 | r | million/s | CQueue | 50 (10–90) | LinkedBlockingQueue | 20 (19–21) "
                        + "| 2.50× | 2× JDK | yes |\n");
        assertThat(report().figures()).contains("| ArrayBlockingQueue | 6 (5–80) |");
        assertThat(report().conditions()).endsWith("| here | 3 | 1 | 2 | r |\n");
    }

    @Test
    void aNearMissIsNotRoundedUpToTheTarget() {
        add(CQUEUE, 19.99);
        add(ARRAY_BLOCKING, 10);

        assertThat(report().targets()).endsWith("| 1.99× | 2× JDK | **no** |\n");
    }

    @Test
    void aTargetIsNotMetUntilAllItsPeersHaveRun() {
        add(CQUEUE, 30);
        add(ARRAY_BLOCKING, 10);

        assertThat(report().targets()).endsWith("| 3.00× | 2× JDK | peers missing |\n");
    }

    @Test
    void forACostTheBestPeerIsTheLowest() {
        row = twiceTheJdk(Metric.P50);
        add(CQUEUE, 2);
        add(ARRAY_BLOCKING, 8);
        add(LINKED_BLOCKING, 40);

        assertThat(report().targets()).endsWith("| ArrayBlockingQueue | 8 | 4.00× | 2× JDK | yes |\n");
    }

    @Test
    void aBoundNeedsNoPeerAndIsMetByZero() {
        row = new Row("r", TransferBenchmark.class, Metric.ALLOCATED)
                .reaches(11, CQUEUE, Metric.ALLOCATED, 8)
                .reaches(Target.MATRIX, LINKED_BLOCKING, Metric.ALLOCATED, 8);
        add(CQUEUE, 0);
        add(LINKED_BLOCKING, 24);

        assertThat(report().targets()).endsWith("| CQueue | 0 |  |  |  | ≤ 8 | yes |\n");
        assertThat(report().matrix()).endsWith("| LinkedBlockingQueue | 24 |  |  |  | ≤ 8 | **no** |\n");
    }

    @Test
    void aTargetOnTheSlowestJvmIsMissedThoughTheMedianWouldMeetIt() {
        row = new Row("r", TransferBenchmark.class, Metric.SPEED)
                .demands(new Target(17, Metric.SPEED, CQUEUE, 1.5, "JDK", List.of(ARRAY_BLOCKING), true));
        add(CQUEUE, 100, 12, 110);
        add(ARRAY_BLOCKING, 1, 10, 11);

        assertThat(report().targets())
                .endsWith(
                        "| CQueue, slowest JVM | 100 (12–110) | ArrayBlockingQueue | 10 (1–11) | 1.20× | 1.5× JDK | **no** |\n");
    }

    @Test
    void theChartKeepsOnlyTheWorstRowOfEachFamily() {
        List<Verdict> verdicts = List.of(verdict("a-1", 3), verdict("a-2", 1), verdict("a-3", 2), verdict("b-1", 4));

        assertThat(Verdict.worstOfEachFamily(verdicts)).containsExactly(verdicts.get(1), verdicts.get(3));
    }

    private Verdict verdict(String name, double ratio) {
        return new Verdict(
                new Row(name, TransferBenchmark.class, Metric.SPEED), row.targets.get(0), ARRAY_BLOCKING, ratio, true);
    }

    private static Row twiceTheJdk(Metric metric) {
        return new Row("r", TransferBenchmark.class, metric).beats(1, CQUEUE, 2, "JDK", Shape.JDK);
    }

    private void add(Contender contender, double... scores) {
        for (double score : scores) {
            forks.add(new Fork("r", contender.name(), Map.of(row.metrics.get(0).key(), score), 1, 2, "here"));
        }
    }

    private Report report() {
        Results results = new Results();
        results.replace(row, forks);
        return new Report(List.of(row), results);
    }
}
