package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.LINKED_BLOCKING;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {

    private final Results results = new Results();
    private Row row = besideTheJdk("r", Metric.SPEED);

    @Test
    void theRatioIsOfMediansAndToTheBestPeer() {
        add(CQUEUE, 10, 90, 50);
        add(ARRAY_BLOCKING, 5, 80, 6);
        add(LINKED_BLOCKING, 20, 19, 21);

        assertThat(report().headlines())
                .endsWith("| [A case](performance/results.md#r \"r\") | million/s | CQueue | 50 (10–90) "
                        + "| LinkedBlockingQueue | 20 (19–21) | 2.5× |\n");
        assertThat(report().figures()).contains("| CQueue | 50 (10–90) · 2.5× |", "| ArrayBlockingQueue | 6 (5–80) |");
        assertThat(report().conditions()).endsWith("| here | 3 | 1 | 2 | r |\n");
    }

    @Test
    void aNearLossIsNotRoundedUpAndStandsOut() {
        add(CQUEUE, 9.999);
        add(ARRAY_BLOCKING, 10);
        add(LINKED_BLOCKING, 1);

        assertThat(report().headlines()).endsWith("| **0.99×** |\n");
    }

    @Test
    void thereIsNoRatioUntilAllPeersHaveRun() {
        add(CQUEUE, 30);
        add(ARRAY_BLOCKING, 10);

        assertThat(report().headlines()).isEmpty();
        assertThat(report().figures()).contains("| 30 |").doesNotContain("×");
        assertThat(report().conditions()).endsWith("| here | 0–1 | 1 | 2 | r |\n");
    }

    @Test
    void forACostTheBestPeerIsTheLowest() {
        row = besideTheJdk("r", Metric.P50);
        add(CQUEUE, 2);
        add(ARRAY_BLOCKING, 8);
        add(LINKED_BLOCKING, 40);

        assertThat(report().headlines()).endsWith("| ArrayBlockingQueue | 8 | 4.0× |\n");
    }

    @Test
    void aCostOfZeroIsShownWithoutARatio() {
        row = besideTheJdk("r", Metric.CPU);
        add(CQUEUE, 0);
        add(ARRAY_BLOCKING, 8);
        add(LINKED_BLOCKING, 24);

        assertThat(report().figures()).contains("| CQueue | 0 |");
    }

    @Test
    void whatRowsShareIsSaidOnce() {
        Row first = besideTheJdk("r-1", Metric.SPEED).describedAs("Both.");
        row = first;
        add(CQUEUE, 1);
        row = besideTheJdk("r-2", Metric.SPEED).describedAs("Both.").describedAs("The second.");
        add(CQUEUE, 1);

        assertThat(new Report(List.of(first, row), results).figures())
                .startsWith("### r\n\nBoth.\n\n- r-2: The second.\n\n|");
    }

    @Test
    void theShareOfLongWaitsIsPooledOverTheJvms() {
        row = besideTheJdk("r", Metric.SLOW);
        add(CQUEUE, 0, 0, 3);
        add(Contender.ARRAY_BLOCKING, 2, 2, 2);
        add(Contender.LINKED_BLOCKING, 0, 0, 9);

        assertThat(report().headlines()).contains("| 1 (0–3) | ArrayBlockingQueue | 2 (2–2) | 2.0× |");
    }

    @Test
    void everyRowSaysWhatItDoesAndEveryHeadlineHasItsOwnTextAndAPeer() {
        assertThat(Benchmarks.ROWS).allSatisfy(each -> {
            assertThat(each.descriptions).isNotEmpty();
            assertThat(each.headlines).allSatisfy(headline -> {
                assertThat(each.peersOf(headline.ours())).isNotEmpty();
                assertThat(each.metrics).contains(headline.metric());
            });
        });
        assertThat(Benchmarks.ROWS.stream()
                        .flatMap(each -> each.headlines.stream())
                        .map(Headline::text))
                .doesNotHaveDuplicates();
    }

    private static Row besideTheJdk(String name, Metric metric) {
        return new Row(name, TransferBenchmark.class, metric)
                .compares(CQUEUE, Shape.JDK)
                .headline("A case", CQUEUE);
    }

    private void add(Contender contender, double... scores) {
        for (double score : scores) {
            results.add(new Fork(
                    row.name, contender.name(), Map.of(row.metrics.get(0).key(), score), 1, 2, "here"));
        }
    }

    private Report report() {
        return new Report(List.of(row), results);
    }
}
