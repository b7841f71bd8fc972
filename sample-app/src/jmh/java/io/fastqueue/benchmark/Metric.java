package io.fastqueue.benchmark;

import java.util.Locale;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/** The fields of {@link Figures}, with their units. */
enum Metric {
    SPEED("million/s"),
    TRIPS("round trips/s"),
    REQUESTS("requests/s"),
    ELEMENTS("elements/s"),
    CPU("consumer CPU, % of a core"),
    PUSHING("producer in push, % of a core"),
    P50("p50, µs"),
    P99("p99, µs"),
    SLOW("% of waits over 1 ms"),
    MILLIS("ms"),
    ERROR("% off the rate"),
    EMPTY("KB when new"),
    FULL("KB when filled"),
    EMPTIED("KB when emptied");

    final String unit;

    Metric(String unit) {
        this.unit = unit;
    }

    /** Returns the name in JMH's results and in the results file. */
    String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    /**
     * Returns the figure that stands for all JVMs. Most JVMs have next to no long waits and some have many, so their share is
     * pooled: each JVM measures for the same time.
     */
    double typical(DescriptiveStatistics jvms) {
        return this == SLOW ? jvms.getMean() : jvms.getPercentile(50);
    }

    /** Returns whether less is better. */
    boolean isCost() {
        return this != SPEED && this != TRIPS && this != REQUESTS && this != ELEMENTS;
    }

    /** Returns how many times better {@code ours} is than {@code theirs}. */
    double advantage(double ours, double theirs) {
        return isCost() ? theirs / ours : ours / theirs;
    }
}
