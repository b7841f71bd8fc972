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
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/** Sets results out as Markdown. */
final class Report {

    private static final List<String> VERDICT_TITLES =
            List.of("Row", "Figure", "Ours", "Median", "Best peer", "Median", "Ratio", "Goal", "Met");

    private final List<Row> rows;
    private final Results results;

    Report(List<Row> rows, Results results) {
        this.rows = rows;
        this.results = results;
    }

    /** Returns a line for each demand of the numbered targets. One with peers missing is not yet met. */
    String targets() {
        return table(
                prepend("Target", VERDICT_TITLES),
                Verdict.all(rows, results).stream()
                        .filter(verdict -> !verdict.inMatrix())
                        .sorted(Comparator.comparingInt(
                                verdict -> verdict.target().number()))
                        .map(verdict -> prepend(String.valueOf(verdict.target().number()), cells(verdict)))
                        .toList());
    }

    /** Returns a line for each of the other demands, the lowest ratio first. */
    String matrix() {
        return table(
                VERDICT_TITLES,
                Verdict.all(rows, results).stream()
                        .filter(Verdict::inMatrix)
                        .sorted(Comparator.comparingDouble(Verdict::ratio))
                        .map(this::cells)
                        .toList());
    }

    private List<String> cells(Verdict verdict) {
        Row row = verdict.row();
        Target target = verdict.target();
        Metric metric = target.metric();
        Enum<?> best = verdict.best();
        List<String> cells =
                new ArrayList<>(List.of(row.name, metric.unit, target.subject(), summary(row, target.ours(), metric)));
        if (best == null) {
            cells.addAll(List.of("", "", "", (metric.isCost() ? "≤ " : "≥ ") + figure(target.level())));
        } else {
            cells.addAll(List.of(
                    best.toString(),
                    summary(row, best, metric),
                    times(verdict.ratio()),
                    figure(target.level()) + "× " + target.group()));
        }
        String ifReached = verdict.complete() ? "yes" : "peers missing";
        cells.add(verdict.reached() ? ifReached : "**no**");
        return cells;
    }

    /** Returns every figure, in a table for each family of rows. */
    String figures() {
        return grouped(measured(), Row::family).entrySet().stream()
                .map(family -> "### " + family.getKey() + "\n\n" + figures(family.getValue()))
                .collect(joining("\n"));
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
                                .map(contender -> summary(row, contender, metric))
                                .toList()));
            }
        }
        List<List<String>> upright = oneUnit && grid.get(0).size() > grid.size() ? transposed(grid) : grid;
        return table(upright.get(0), upright.subList(1, upright.size()));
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
        List<Fork> forks = results.of(row);
        Fork first = forks.get(0);
        long rounds = forks.stream()
                .filter(fork -> fork.contender().equals(first.contender()))
                .count();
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
        String median = figure(forks.getPercentile(50));
        return forks.getN() == 1 ? median : median + " (" + figure(forks.getMin()) + "–" + figure(forks.getMax()) + ")";
    }

    /** Returns a number to three significant digits. */
    static String figure(double value) {
        return new BigDecimal(value, new MathContext(3)).stripTrailingZeros().toPlainString();
    }

    /** Rounds down, so that a near miss never reads as the target. */
    static String times(double ratio) {
        return Double.isFinite(ratio) ? BigDecimal.valueOf(ratio).setScale(2, RoundingMode.DOWN) + "×" : "";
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
