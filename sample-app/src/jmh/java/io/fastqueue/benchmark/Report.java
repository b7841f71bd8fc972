package io.fastqueue.benchmark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/** Sets results out as Markdown. */
final class Report {

    private final List<Row> rows;
    private final Results results;

    Report(List<Row> rows, Results results) {
        this.rows = rows;
        this.results = results;
    }

    /** Returns a line for each headline, with the ratio in bold where a peer is better. */
    String headlines() {
        return table(
                List.of("Case", "Figure", "Ours", "Median", "Best peer", "Median", "Ratio"),
                Headline.compared(rows, results).entrySet().stream()
                        .map(headline -> cells(headline.getKey(), headline.getValue()))
                        .toList());
    }

    private List<String> cells(String text, Comparison comparison) {
        Row row = comparison.row();
        Metric metric = comparison.metric();
        return List.of(
                "[%s](performance/results.md#%s \"%s\")".formatted(text, row.family(), row),
                metric.unit,
                comparison.ours().toString(),
                summary(row, comparison.ours(), metric),
                comparison.best().toString(),
                summary(row, comparison.best(), metric),
                ratio(comparison));
    }

    /** Returns every figure, in a table for each family of rows, below what those rows do. */
    String figures() {
        return grouped(measured(), Row::family).entrySet().stream()
                .map(family ->
                        "### " + family.getKey() + "\n\n" + description(family.getValue()) + figures(family.getValue()))
                .collect(joining("\n"));
    }

    /** Returns a paragraph of what holds for the whole family, and a list of what holds for some of its rows. */
    private static String description(List<Row> family) {
        List<String> common = new ArrayList<>();
        List<String> particular = new ArrayList<>();
        for (String text : family.stream()
                .flatMap(row -> row.descriptions.stream())
                .distinct()
                .toList()) {
            List<Row> described = family.stream()
                    .filter(row -> row.descriptions.contains(text))
                    .toList();
            if (described.size() == family.size()) {
                common.add(text);
            } else {
                particular.add("- " + names(described) + ": " + text);
            }
        }
        return Stream.of(String.join(" ", common), String.join("\n", particular))
                .filter(block -> !block.isEmpty())
                .map(block -> block + "\n\n")
                .collect(joining());
    }

    private String figures(List<Row> family) {
        List<Enum<?>> contenders = family.stream()
                .flatMap(row -> row.contenders.stream().filter(each -> results.has(row, each, row.metrics.get(0))))
                .distinct()
                .sorted(Comparator.comparing(Report::position))
                .toList();
        boolean oneUnit =
                family.stream().flatMap(row -> row.metrics.stream()).distinct().count() == 1;
        List<List<String>> grid = new ArrayList<>();
        grid.add(prepend(
                oneUnit ? family.get(0).metrics.get(0).unit : "",
                contenders.stream().map(Enum::toString).toList()));
        for (Row row : family) {
            for (Metric metric : row.metrics) {
                grid.add(prepend(
                        oneUnit ? row.name : row.name + ": " + metric.unit,
                        contenders.stream()
                                .map(contender -> cell(row, contender, metric))
                                .toList()));
            }
        }
        List<List<String>> upright = oneUnit && grid.get(0).size() > grid.size() ? transposed(grid) : grid;
        return table(upright.get(0), upright.subList(1, upright.size()));
    }

    private String cell(Row row, Enum<?> contender, Metric metric) {
        return summary(row, contender, metric)
                + Comparison.of(row, contender, metric, results)
                        .filter(comparison -> Double.isFinite(comparison.ratio()))
                        .map(comparison -> " · " + ratio(comparison))
                        .orElse("");
    }

    private static String ratio(Comparison comparison) {
        String times = times(comparison.ratio());
        return comparison.isLost() ? "**" + times + "**" : times;
    }

    @SuppressWarnings("EnumOrdinal") // Contenders are declared in the order to show them in, ours first.
    private static int position(Enum<?> contender) {
        return contender.ordinal();
    }

    /** Returns how each row was measured, and which were not. */
    String conditions() {
        String lines = table(
                List.of("Machine", "JVMs", "Warm-up, ms", "Measured, ms", "Rows"),
                grouped(measured(), this::conditions).entrySet().stream()
                        .map(group -> Stream.concat(group.getKey().stream(), Stream.of(names(group.getValue())))
                                .toList())
                        .toList());
        List<Row> missing =
                rows.stream().filter(row -> results.of(row).isEmpty()).toList();
        return missing.isEmpty() ? lines : lines + "\nNot measured: " + names(missing) + ".\n";
    }

    private List<String> conditions(Row row) {
        Fork first = results.of(row).get(0);
        LongSummaryStatistics jvms = row.contenders.stream()
                .mapToLong(each -> results.of(row, each, row.metrics.get(0)).getN())
                .summaryStatistics();
        String rounds = jvms.getMin() + (jvms.getMin() == jvms.getMax() ? "" : "–" + jvms.getMax());
        return Stream.of(first.conditions(), rounds, first.warmupMillis(), first.measureMillis())
                .map(String::valueOf)
                .toList();
    }

    private List<Row> measured() {
        return rows.stream().filter(row -> !results.of(row).isEmpty()).toList();
    }

    private String summary(Row row, Enum<?> contender, Metric metric) {
        DescriptiveStatistics forks = results.of(row, contender, metric);
        if (forks.getN() == 0) {
            return "";
        }
        String typical = figure(metric.typical(forks));
        return forks.getN() == 1
                ? typical
                : typical + " (" + figure(forks.getMin()) + "–" + figure(forks.getMax()) + ")";
    }

    /** Returns a number to three significant digits. */
    static String figure(double value) {
        return new BigDecimal(value, new MathContext(3)).stripTrailingZeros().toPlainString();
    }

    /** Rounds down to two significant digits, so that a near loss never reads as a draw. */
    static String times(double ratio) {
        return Double.isFinite(ratio)
                ? BigDecimal.valueOf(ratio)
                                .round(new MathContext(2, RoundingMode.DOWN))
                                .toPlainString() + "×"
                : "";
    }

    private static String names(List<Row> rows) {
        return rows.stream().map(row -> row.name).collect(joining(", "));
    }

    private static <K> Map<K, List<Row>> grouped(List<Row> rows, Function<Row, K> key) {
        return rows.stream().collect(groupingBy(key, LinkedHashMap::new, toList()));
    }

    private static List<List<String>> transposed(List<List<String>> grid) {
        return IntStream.range(0, grid.get(0).size())
                .mapToObj(column -> grid.stream().map(line -> line.get(column)).toList())
                .toList();
    }

    private static List<String> prepend(String first, List<String> rest) {
        return Stream.concat(Stream.of(first), rest.stream()).toList();
    }

    private static String table(List<String> titles, List<List<String>> lines) {
        if (lines.isEmpty()) {
            return "";
        }
        return Stream.concat(Stream.of(titles, Collections.nCopies(titles.size(), "---")), lines.stream())
                .map(cells -> "| " + String.join(" | ", cells) + " |\n")
                .collect(joining());
    }
}
