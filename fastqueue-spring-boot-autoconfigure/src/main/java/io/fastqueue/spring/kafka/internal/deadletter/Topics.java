package io.fastqueue.spring.kafka.internal.deadletter;

import static io.fastqueue.spring.kafka.internal.client.AdminClients.await;

import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.Route;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;

/** Creates the topics that go with a queue's own. */
final class Topics {

    private static final String UNLIMITED = "-1";

    private Topics() {}

    /** Returns the answer, or null without the right to ask. */
    static <R> @Nullable R ifAllowed(Supplier<@Nullable R> question) {
        try {
            return question.get();
        } catch (AuthorizationException e) {
            return null;
        }
    }

    /**
     * Creates a queue's dead-letter topic, unless it exists, so that it keeps dead letters for ever if the cluster
     * allows that.
     */
    static void createForDeadLetters(Admin admin, Route route) {
        String name = route.deadLetterTopic();
        Map<String, String> expiring = Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
        Map<String, String> lasting = new HashMap<>(expiring);
        lasting.put(TopicConfig.RETENTION_MS_CONFIG, UNLIMITED);
        lasting.put(TopicConfig.RETENTION_BYTES_CONFIG, UNLIMITED);
        try {
            createLike(admin, route.topic(), name, Optional.empty(), lasting);
        } catch (PolicyViolationException e) {
            createLike(admin, route.topic(), name, Optional.empty(), expiring);
            KafkaTroubles.log.warn(
                    "Queue '" + route.queue() + "' may not create '" + name + "' with unlimited retention ("
                            + KafkaTroubles.describe(e) + "), so its dead letters will expire.");
        }
    }

    /**
     * Creates a topic, unless it exists, that is as safe as another: with its replicas and {@code min.insync.replicas}.
     * It takes records of twice the size, which leaves room for a dead letter's headers.
     */
    static void createLike(
            Admin admin, String model, String name, Optional<Integer> partitions, Map<String, String> cleanup) {
        // The least, since a partition has more replicas while it is being moved.
        Optional<Short> replicas = Optional.ofNullable(ifAllowed(() -> AdminClients.describe(admin, model, false)))
                .flatMap(topic -> topic.partitions().stream()
                        .map(partition -> (short) partition.replicas().size())
                        .min(Short::compare));
        Map<String, String> settings = new HashMap<>(replicas.isEmpty() ? Map.of() : settingsLike(admin, model));
        settings.putAll(cleanup);
        try {
            await(admin.createTopics(List.of(new NewTopic(name, partitions, replicas).configs(settings)))
                    .all());
        } catch (TopicExistsException e) {
            // Another instance was quicker, or it was there all along.
        }
    }

    /** Returns none without the right to read the model's settings. */
    private static Map<String, String> settingsLike(Admin admin, String model) {
        ConfigResource source = new ConfigResource(ConfigResource.Type.TOPIC, model);
        Config config = ifAllowed(
                () -> await(admin.describeConfigs(List.of(source)).all()).get(source));
        if (config == null) {
            return Map.of();
        }
        long limit =
                Long.parseLong(config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value());
        return Map.of(
                TopicConfig.MAX_MESSAGE_BYTES_CONFIG,
                String.valueOf(Math.min(2 * limit, Integer.MAX_VALUE)),
                TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG,
                config.get(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG).value());
    }
}
