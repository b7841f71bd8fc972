package io.fastqueue.spring.kafka.internal.deadletter;

import static io.fastqueue.spring.kafka.internal.client.AdminClients.await;

import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.Route;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/** Creates the topics that go with a queue's own. */
final class Topics {

    private static final String UNLIMITED = "-1";
    private static final String SIZE = TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
    private static final List<String> COPIED = List.of(SIZE, TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG);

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
        Map<String, String> expiring = Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
        Map<String, String> lasting = new HashMap<>(expiring);
        lasting.put(TopicConfig.RETENTION_MS_CONFIG, UNLIMITED);
        lasting.put(TopicConfig.RETENTION_BYTES_CONFIG, UNLIMITED);
        createLike(admin, route.topic(), route.deadLetterTopic(), Optional.empty(), List.of(lasting, expiring));
    }

    /**
     * Creates a topic, unless it exists, that is as safe as another: with its replicas and {@code min.insync.replicas}. It
     * gets the first of the {@code cleanups} that the cluster allows, and then the first size limit. If the cluster allows
     * none, this throws its last refusal.
     */
    static void createLike(
            Admin admin, String model, String name, Optional<Integer> partitions, List<Map<String, String>> cleanups) {
        // The least, since a partition has more replicas while it is being moved.
        Optional<Short> replicas = Optional.ofNullable(ifAllowed(() -> AdminClients.describe(admin, model, false)))
                .flatMap(topic -> topic.partitions().stream()
                        .map(partition -> (short) partition.replicas().size())
                        .min(Short::compare));
        List<Map<String, String>> limits = limitsLike(replicas.isEmpty() ? Map.of() : copiedFrom(admin, model));
        ApiException refusal = null;
        for (Map<String, String> cleanup : cleanups) {
            for (Map<String, String> limit : limits) {
                Map<String, String> settings = new TreeMap<>(limit);
                settings.putAll(cleanup);
                try {
                    await(admin.createTopics(List.of(new NewTopic(name, partitions, replicas).configs(settings)))
                            .all());
                    if (refusal != null) {
                        KafkaTroubles.log.warn("The topic '" + name + "' is created with only the settings " + settings
                                + ", because the cluster refused the preferred ones (" + KafkaTroubles.describe(refusal)
                                + "). Dead letters may expire, or be too large for it.");
                    }
                    return;
                } catch (TopicExistsException e) {
                    return; // Another instance was quicker, or it was there all along.
                } catch (PolicyViolationException | InvalidConfigurationException | InvalidRequestException e) {
                    if (e instanceof AuthorizationException) {
                        throw e; // newer clients make it an InvalidConfigurationException
                    }
                    refusal = e;
                }
            }
        }
        throw Objects.requireNonNull(refusal);
    }

    /** Returns those of the {@link #COPIED} settings that the cluster shows. A service that only speaks Kafka's protocol may lack any. */
    private static Map<String, String> copiedFrom(Admin admin, String topic) {
        ConfigResource source = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try {
            return Objects.requireNonNull(
                            await(admin.describeConfigs(List.of(source)).all()).get(source))
                    .entries()
                    .stream()
                    .filter(entry -> entry.value() != null && COPIED.contains(entry.name()))
                    .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
        } catch (AuthorizationException | UnsupportedVersionException | InvalidRequestException e) {
            return Map.of();
        }
    }

    /** Returns the settings to try, the best first. Twice the model's size leaves room for a dead letter's headers. */
    private static List<Map<String, String>> limitsLike(Map<String, String> shown) {
        Map<String, String> doubled = new HashMap<>(shown);
        doubled.computeIfPresent(
                SIZE, (key, size) -> String.valueOf(Math.min(2 * Long.parseLong(size), Integer.MAX_VALUE)));
        Map<String, String> ofAnySize = new HashMap<>(shown);
        ofAnySize.remove(SIZE);
        return Stream.of(doubled, shown, ofAnySize).distinct().toList();
    }
}
