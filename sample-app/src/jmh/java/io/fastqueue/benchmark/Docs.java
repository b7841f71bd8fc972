package io.fastqueue.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;

/** The recorded results under {@code docs}, and the tables and charts that are made from them. */
final class Docs {

    private final Path overview;
    private final Path folder;
    private final Path tables;
    private final Path csv;
    private final List<Row> rows;

    Docs(Path docs, List<Row> rows) {
        this.overview = docs.resolve("performance.md");
        this.folder = docs.resolve("performance");
        this.tables = folder.resolve("results.md");
        this.csv = folder.resolve("results.csv");
        this.rows = rows;
    }

    /** Replaces the rows that were measured in the results file, which is whole whenever the run is stopped. */
    void record(Results measured) throws IOException {
        Results results = Results.read(csv);
        results.replaceRows(measured);
        Path draft = Files.createDirectories(folder).resolve("results.csv.tmp");
        results.write(draft, rows);
        Files.move(draft, csv, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Rewrites the text between the pages' markers, and the charts, from the results file. */
    void render() throws IOException {
        for (Map.Entry<Path, String> page : pages().entrySet()) {
            Files.writeString(page.getKey(), page.getValue());
        }
        Charts charts = new Charts(rows, Results.read(csv));
        charts.speeds(folder.resolve("headline.png"));
        charts.ratios(folder.resolve("ratios.png"));
    }

    /** Returns each page as the results file would have it, or fails if a marker is missing. */
    Map<Path, String> pages() throws IOException {
        Report report = new Report(rows, Results.read(csv));
        return Map.of(
                overview, filled(overview, Map.of("headlines", report.headlines())),
                tables, filled(tables, Map.of("figures", report.figures(), "conditions", report.conditions())));
    }

    private static String filled(Path page, Map<String, String> sections) throws IOException {
        String text = Files.readString(page);
        for (Map.Entry<String, String> section : sections.entrySet()) {
            String begin = "<!-- begin " + section.getKey() + " -->";
            String end = "<!-- end " + section.getKey() + " -->";
            int from = text.indexOf(begin);
            int to = text.indexOf(end);
            if (from < 0 || to < from) {
                throw new IllegalStateException(page + " needs " + begin + " and then " + end);
            }
            text = text.substring(0, from) + begin + "\n\n" + section.getValue() + "\n" + text.substring(to);
        }
        return text;
    }
}
