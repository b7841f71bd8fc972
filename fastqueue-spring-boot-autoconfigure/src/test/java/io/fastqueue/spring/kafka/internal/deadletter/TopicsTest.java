package io.fastqueue.spring.kafka.internal.deadletter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyCollection;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.fastqueue.spring.kafka.internal.client.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.internals.KafkaFutureImpl;
import org.junit.jupiter.api.Test;

class TopicsTest {

    @Test
    void whereAPolicyForbidsUnlimitedRetentionTheLettersGetTheBrokers()
            throws InterruptedException, ExecutionException {
        List<Map<String, String>> created = new ArrayList<>();
        Admin admin = mock(Admin.class);
        DescribeTopicsResult noModel = mock(DescribeTopicsResult.class);
        when(noModel.allTopicNames()).thenReturn(KafkaFuture.completedFuture(Map.of()));
        when(admin.describeTopics(eq(List.of("orders")), any())).thenReturn(noModel);
        when(admin.createTopics(anyCollection())).thenAnswer(call -> {
            Map<String, String> settings =
                    call.<Collection<NewTopic>>getArgument(0).iterator().next().configs();
            KafkaFutureImpl<Void> outcome = new KafkaFutureImpl<>();
            if (settings.containsKey("retention.ms")) {
                outcome.completeExceptionally(new PolicyViolationException("At most 30 days"));
            } else {
                created.add(settings);
                outcome.complete(null);
            }
            return new CreateTopicsResult(Map.of()) {
                @Override
                public KafkaFuture<Void> all() {
                    return outcome;
                }
            };
        });

        Topics.createForDeadLetters(admin, new Route("orders", "orders", "shop", "orders-dlt"));

        assertThat(created).containsExactly(Map.of("cleanup.policy", "delete"));
    }
}
