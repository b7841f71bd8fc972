package io.fastqueue.spring.kafka.internal.deadletter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyCollection;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.fastqueue.spring.kafka.internal.client.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.internals.KafkaFutureImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Clusters with a policy, and services that only speak Kafka's protocol. */
@ExtendWith(OutputCaptureExtension.class)
class TopicsTest {

    private static final String SIZE = "max.message.bytes";
    private static final String IN_SYNC = "min.insync.replicas";

    private final ApiException policy = new PolicyViolationException("Ask the platform team");

    private final Admin admin = mock(Admin.class, RETURNS_DEEP_STUBS);
    private final List<Map<String, String>> created = new ArrayList<>();

    private static <V> KafkaFuture<V> failed(ApiException error) {
        KafkaFutureImpl<V> future = new KafkaFutureImpl<>();
        future.completeExceptionally(error);
        return future;
    }

    private void describeAs(Map<String, TopicDescription> topics) {
        when(admin.describeTopics(eq(List.of("orders")), any()).allTopicNames())
                .thenReturn(KafkaFuture.completedFuture(topics));
    }

    private void givenModel(KafkaFuture<Map<ConfigResource, Config>> config) {
        List<Node> replicas = List.of(new Node(1, "localhost", 1));
        TopicPartitionInfo partition = new TopicPartitionInfo(0, replicas.get(0), replicas, replicas);
        describeAs(Map.of("orders", new TopicDescription("orders", false, List.of(partition))));
        when(admin.describeConfigs(anyCollection()).all()).thenReturn(config);
    }

    private void givenModel(ConfigEntry... entries) {
        givenModel(KafkaFuture.completedFuture(
                Map.of(new ConfigResource(ConfigResource.Type.TOPIC, "orders"), new Config(List.of(entries)))));
    }

    private void createUnless(Predicate<Map<String, String>> isRefused, ApiException refusal) {
        created.clear();
        doAnswer(call -> {
                    Map<String, String> settings = call.<Collection<NewTopic>>getArgument(0)
                            .iterator()
                            .next()
                            .configs();
                    return new CreateTopicsResult(Map.of()) {
                        @Override
                        public KafkaFuture<Void> all() {
                            if (isRefused.test(settings)) {
                                return failed(refusal);
                            }
                            created.add(settings);
                            return KafkaFuture.completedFuture(null);
                        }
                    };
                })
                .when(admin)
                .createTopics(anyCollection());
        Topics.createForDeadLetters(admin, new Route("orders", "orders", "shop", "orders-dlt", true));
    }

    private Map<String, String> onlyCreated() {
        assertThat(created).hasSize(1);
        return created.get(0);
    }

    @Test
    void whereAPolicyForbidsUnlimitedRetentionTheLettersGetTheBrokers() {
        describeAs(Map.of());

        createUnless(settings -> settings.containsKey("retention.ms"), policy);

        assertThat(created).containsExactly(Map.of("cleanup.policy", "delete"));
    }

    @Test
    void aSettingThatTheServiceDoesNotShowIsLeftOut() {
        givenModel(new ConfigEntry(SIZE, "1000"));
        createUnless(settings -> false, policy);
        assertThat(onlyCreated()).containsEntry(SIZE, "2000").doesNotContainKey(IN_SYNC);

        givenModel(new ConfigEntry(SIZE, null), new ConfigEntry(IN_SYNC, "2"));
        createUnless(settings -> false, policy);
        assertThat(onlyCreated()).containsEntry(IN_SYNC, "2").doesNotContainKey(SIZE);

        givenModel(failed(new UnsupportedVersionException("No DescribeConfigs")));
        createUnless(settings -> false, policy);
        assertThat(onlyCreated()).containsOnlyKeys("cleanup.policy", "retention.ms", "retention.bytes");
    }

    @Test
    void aCapOnTheSizeCostsNoOtherSettingAndIsLogged(CapturedOutput output) {
        givenModel(new ConfigEntry(SIZE, "1000"), new ConfigEntry(IN_SYNC, "2"));

        createUnless(settings -> "2000".equals(settings.get(SIZE)), policy);
        assertThat(onlyCreated()).containsAllEntriesOf(Map.of(SIZE, "1000", IN_SYNC, "2", "retention.ms", "-1"));
        assertThat(output).contains("Ask the platform team");

        createUnless(settings -> settings.containsKey(SIZE), new InvalidConfigurationException("Not editable"));
        assertThat(onlyCreated())
                .containsAllEntriesOf(Map.of(IN_SYNC, "2", "retention.ms", "-1"))
                .doesNotContainKey(SIZE);
    }

    @Test
    void whereNothingIsAllowedTheRefusalIsThrown() {
        givenModel(new ConfigEntry(SIZE, "1000"));

        assertThatExceptionOfType(PolicyViolationException.class)
                .isThrownBy(() -> createUnless(settings -> true, policy))
                .withMessage("Ask the platform team");
    }
}
