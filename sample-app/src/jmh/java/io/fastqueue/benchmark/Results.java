package io.fastqueue.benchmark;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/** The forks of each row, and their file. A row is only ever replaced whole, so its contenders come from one run. */
final class Results {

    private static final CSVFormat CSV = CSVFormat.DEFAULT
            .builder()
            .setHeader("row", "contender", "figures", "warmupMillis", "measureMillis", "conditions")
            .setRecordSeparator('\n')
            .get();

    private final Map<String, List<Fork>> byRow = new LinkedHashMap<>();

    /** Returns what the file holds, which is nothing before the first run. */
    static Results read(Path file) throws IOException {
        Results results = new Results();
        if (Files.exists(file)) {
            try (Reader reader = Files.newBufferedReader(file)) {
                for (CSVRecord line :
                        CSV.builder().setSkipHeaderRecord(true).get().parse(reader)) {
                    results.add(parse(line));
                }
            }
        }
        return results;
    }

    private static Fork parse(CSVRecord line) {
        Map<String, String> figures =
                Splitter.on(' ').withKeyValueSeparator('=').split(line.get("figures"));
        return new Fork(
                line.get("row"),
                line.get("contender"),
                Maps.transformValues(figures, Double::valueOf),
                Integer.parseInt(line.get("warmupMillis")),
                Integer.parseInt(line.get("measureMillis")),
                line.get("conditions"));
    }

    /** Writes the forks of these rows, in their order. */
    void write(Path file, List<Row> rows) throws IOException {
        try (CSVPrinter csv = CSV.print(file, StandardCharsets.UTF_8)) {
            for (Row row : rows) {
                for (Fork fork : of(row)) {
                    csv.printRecord(
                            fork.row(),
                            fork.contender(),
                            Joiner.on(' ').withKeyValueSeparator('=').join(fork.figures()),
                            fork.warmupMillis(),
                            fork.measureMillis(),
                            fork.conditions());
                }
            }
        }
    }

    void add(Fork fork) {
        byRow.computeIfAbsent(fork.row(), row -> new ArrayList<>()).add(fork);
    }

    /** Takes over each row that the newer results have. */
    void replaceRows(Results newer) {
        newer.byRow.forEach((row, forks) -> byRow.put(row, new ArrayList<>(forks)));
    }

    List<Fork> of(Row row) {
        return byRow.getOrDefault(row.name, List.of());
    }

    /** Returns one figure of each of a contender's forks, and none if it has not run. */
    DescriptiveStatistics of(Row row, Enum<?> contender, Metric metric) {
        return new DescriptiveStatistics(of(row).stream()
                .filter(fork -> fork.contender().equals(contender.name()))
                .filter(fork -> fork.figures().containsKey(metric.key()))
                .mapToDouble(fork -> fork.figures().get(metric.key()))
                .toArray());
    }

    boolean has(Row row, Enum<?> contender, Metric metric) {
        return of(row, contender, metric).getN() > 0;
    }

    double typical(Row row, Enum<?> contender, Metric metric) {
        return metric.typical(of(row, contender, metric));
    }
}
