package io.fastqueue.spring.autoconfigure;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricsReporter;

/** Counts the admin clients of applications that have the {@link #PROPERTY}, and their requests, by Kafka's own metric. */
public final class AdminRequests implements MetricsReporter {

    static final String PROPERTY = "spring.kafka.properties.metric.reporters=" + AdminRequests.class.getName();

    private static final Queue<KafkaMetric> TOTALS = new ConcurrentLinkedQueue<>();

    static void reset() {
        TOTALS.clear();
    }

    /** Returns the requests of each client that was made for a role, open or closed. */
    static List<Long> of(String role) {
        return TOTALS.stream()
                .filter(total -> total.metricName().tags().get("client-id").endsWith(role))
                .map(total -> ((Number) total.metricValue()).longValue())
                .toList();
    }

    static long total(String role) {
        return of(role).stream().mapToLong(Long::longValue).sum();
    }

    @Override
    public void metricChange(KafkaMetric metric) {
        if (metric.metricName().group().equals("admin-client-metrics")
                && metric.metricName().name().equals("request-total")) {
            TOTALS.add(metric);
        }
    }

    @Override
    public void init(List<KafkaMetric> metrics) {}

    @Override
    public void metricRemoval(KafkaMetric metric) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
