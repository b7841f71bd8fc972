package io.fastqueue.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocsTest {

    private static final Path PUBLISHED = Path.of("..", "docs");
    private static final Row FIRST = Benchmarks.ROWS.get(0);
    private static final Row SECOND = Benchmarks.ROWS.get(1);

    @TempDir
    Path folder;

    @Test
    void aRunReplacesItsOwnRowsAndKeepsTheOthers() throws IOException {
        Docs docs = new Docs(folder, Benchmarks.ROWS);
        docs.record(measured(SECOND, 2));
        docs.record(measured(FIRST, 1));
        docs.record(measured(FIRST, 3));

        Results results = Results.read(folder.resolve("performance/results.csv"));
        assertThat(results.of(FIRST)).isEqualTo(forks(FIRST, 3));
        assertThat(results.of(SECOND)).isEqualTo(forks(SECOND, 2));
    }

    @Test
    void onlyTheTextBetweenMarkersIsRewritten() throws IOException {
        Files.writeString(folder.resolve("performance.md"), """
                Before.
                <!-- begin headlines -->
                stale
                <!-- end headlines -->
                After.
                """);
        Docs docs = new Docs(folder, List.of(FIRST, SECOND));
        docs.record(measured(FIRST, 77));
        Files.writeString(folder.resolve("performance/results.md"), """
                <!-- begin figures -->stale<!-- end figures -->
                Between.
                <!-- begin conditions --><!-- end conditions -->
                """);

        assertThat(docs.pages().get(folder.resolve("performance.md")))
                .containsSubsequence("Before.", "wait-1to1", "| 77 |", "After.")
                .doesNotContain("stale");
        assertThat(docs.pages().get(folder.resolve("performance/results.md")))
                .containsSubsequence("wait-1to1", "| 77 |", "Between.", "Not measured: " + SECOND)
                .doesNotContain("stale");
    }

    @Test
    void aPageWithoutMarkersIsRefused() throws IOException {
        Files.writeString(folder.resolve("performance.md"), "Prose.");

        assertThatIllegalStateException()
                .isThrownBy(new Docs(folder, Benchmarks.ROWS)::pages)
                .withMessageContaining("<!-- begin headlines -->");
    }

    @Test
    void thePublishedTablesAreThoseOfTheRecordedResults() throws IOException {
        for (Map.Entry<Path, String> page :
                new Docs(PUBLISHED, Benchmarks.ROWS).pages().entrySet()) {
            assertThat(Files.readString(page.getKey()))
                    .as("%s, which the benchmarks' --render rewrites", page.getKey())
                    .isEqualTo(page.getValue());
        }
    }

    @Test
    void everyPublishedFigureRestsOnFiveJvms() throws IOException {
        Results results = Results.read(PUBLISHED.resolve("performance/results.csv"));
        for (Row row : Benchmarks.ROWS) {
            for (Enum<?> contender : row.contenders) {
                assertThat(results.of(row, contender, row.metrics.get(0)).getN())
                        .as("%s in %s", contender, row)
                        .isGreaterThanOrEqualTo(5);
            }
        }
    }

    @Test
    void partOfARowCannotBeRecorded() {
        StringWriter errors = new StringWriter();

        int status = Benchmarks.commandLine()
                .setErr(new PrintWriter(errors))
                .execute("--record", "--docs", folder.toString(), "--contenders", "CQueue");

        assertThat(status).isNotZero();
        assertThat(errors.toString()).contains("--record takes whole, unaltered rows");
    }

    private static Results measured(Row row, double speed) {
        Results results = new Results();
        forks(row, speed).forEach(results::add);
        return results;
    }

    private static List<Fork> forks(Row row, double speed) {
        return row.contenders.stream()
                .map(contender -> new Fork(row.name, contender.name(), Map.of("speed", speed), 1, 2, "CPU, 2 cores"))
                .toList();
    }
}
