package io.fastqueue.spring.kafka.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.broker.LocalBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class AdminClientsTest {

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Test
    void theSearchForAMissingLeaderEndsAfterAFewRequests() throws Exception {
        ConditionFactory eventually = Awaitility.await().atMost(PATIENCE).ignoreExceptions();
        try (LocalBroker first = new LocalBroker("-XX:TieredStopAtLevel=1");
                LocalBroker second = first.startSecond();
                Admin admin = Admin.create(AdminClients.settings(Map.of("bootstrap.servers", first.address()), 3))) {
            eventually.until(() -> admin.describeCluster().nodes().get().size() == 2);
            admin.createTopics(List.of(new NewTopic("orders", Map.of(0, List.of(2)))))
                    .all()
                    .get();
            second.stop();
            eventually.until(() -> admin.describeCluster().nodes().get().size() == 1);
            double before = requestsOf(admin);

            assertThat(admin.listOffsets(Map.of(new TopicPartition("orders", 0), OffsetSpec.latest()))
                            .all())
                    .failsWithin(PATIENCE);

            assertThat(requestsOf(admin) - before).isBetween(2.0, 20.0);
        }
    }

    private static double requestsOf(Admin admin) {
        return admin.metrics().values().stream()
                .filter(metric -> metric.metricName().group().equals("admin-client-metrics")
                        && metric.metricName().name().equals("request-total"))
                .mapToDouble(metric -> (Double) metric.metricValue())
                .sum();
    }
}
