package io.fastqueue.benchmark;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A figure that performance.md shows. They are chosen before a run, whichever way they then come out.
 *
 * @param text the case, in a user's words
 */
record Headline(String text, Enum<?> ours, Metric metric) {

    /** Returns the headlines that have been measured, by their text and in the order of the rows. */
    static Map<String, Comparison> compared(List<Row> rows, Results results) {
        Map<String, Comparison> all = new LinkedHashMap<>();
        for (Row row : rows) {
            for (Headline headline : row.headlines) {
                Comparison.of(row, headline.ours, headline.metric, results)
                        .ifPresent(comparison -> all.put(headline.text, comparison));
            }
        }
        return all;
    }
}
