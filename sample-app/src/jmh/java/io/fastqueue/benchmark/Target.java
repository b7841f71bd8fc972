package io.fastqueue.benchmark;

import java.util.List;

/**
 * A demand on one of our figures: that it be {@code level} times better than the best of {@code peers}, or, where there
 * are none, no worse than {@code level} itself.
 *
 * @param number which of the numbered targets this belongs to, or {@link #MATRIX}
 * @param group what the report calls the peers
 * @param bySlowest whether our slowest JVM is judged, and not our median
 */
record Target(
        int number,
        Metric metric,
        Enum<?> ours,
        double level,
        String group,
        List<? extends Enum<?>> peers,
        boolean bySlowest) {

    /** The number of the demands outside the numbered targets. */
    static final int MATRIX = 0;

    /** The last target that the quick profile runs. The rows of the later ones take too long for it. */
    static final int LAST_QUICK = 11;

    /** A demand on our median. */
    Target(int number, Metric metric, Enum<?> ours, double level, String group, List<? extends Enum<?>> peers) {
        this(number, metric, ours, level, group, peers, false);
    }

    /** Returns what the report calls our side. */
    String subject() {
        return bySlowest ? ours + ", slowest JVM" : ours.toString();
    }
}
