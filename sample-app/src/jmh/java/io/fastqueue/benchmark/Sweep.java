package io.fastqueue.benchmark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;

/**
 * Rows that differ only in their {@link Setting}, and so share one JVM per contender and round. The JVM warms up once,
 * and then measures each row in a JMH iteration of its own. A row without a setting has its JVMs to itself.
 */
record Sweep(List<Row> rows) {

    /** Groups the rows, keeping their order within each sweep. */
    static List<Sweep> of(List<Row> rows) {
        return rows.stream().collect(groupingBy(Sweep::shared, LinkedHashMap::new, toList())).values().stream()
                .map(Sweep::new)
                .toList();
    }

    private static Object shared(Row row) {
        return row.setting == null ? row : List.of(row.benchmark, row.parameters, row.contenders, row.onNewJdk);
    }

    /** Returns the row that gives the benchmark, its parameters, the contenders and the warm-up. */
    Row first() {
        return rows.get(0);
    }

    /** Returns a step for each row that has a setting. */
    List<Step> steps(Function<Row, Timing> timings) {
        return rows.stream()
                .filter(row -> row.setting != null)
                .map(row -> new Step(row.setting, timings.apply(row).measureMillis()))
                .toList();
    }
}
