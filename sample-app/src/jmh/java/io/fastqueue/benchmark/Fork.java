package io.fastqueue.benchmark;

import java.util.Map;

/**
 * What one JVM measured for one row.
 *
 * @param row the row's name
 * @param contender the name of the contender's constant
 * @param figures by {@link Metric#key()}
 * @param conditions the machine and the JDK
 */
record Fork(
        String row,
        String contender,
        Map<String, Double> figures,
        int warmupMillis,
        int measureMillis,
        String conditions) {}
