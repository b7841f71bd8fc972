package io.fastqueue.spring.kafka.internal.client;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.kafka.config.KafkaStreamsConfiguration;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.core.ProducerPostProcessor;

/**
 * Makes a queue's Kafka clients. Each takes the settings that the application's factory has at that moment, apart from
 * those that delivery and order depend on. An application that only pushes needs no factory of consumers.
 */
public record Clients(
        Route route,
        ProducerFactory<byte[], byte[]> producers,
        @Nullable ConsumerFactory<byte[], byte[]> consumers,
        @Nullable KafkaAdmin topicAdmin,
        AdminClients admins,
        Environment environment) {

    private static final int DEFAULT_MAX_POLL_MILLIS = 300_000;
    private static final int ADMIN_RETRIES = 10;
    private static final int MONITOR_RETRIES = 3;
    private static final int READER_TIMEOUT_MILLIS = 10_000;
    private static final Duration CLOSE_WAIT = Duration.ofSeconds(2);
    private static final int MAX_IDEMPOTENT_REQUESTS = 5;

    /**
     * Kafka's default is 50 MB for each broker. A consumer holds an answer, the records copied from it and the next answer,
     * beside what the queue has decoded. A larger batch still comes whole.
     */
    private static final int FETCH_MAX_BYTES = 8 << 20;

    /** Returns null unless the application has one factory of producers, or a primary one. */
    @SuppressWarnings("unchecked") // only their settings, listeners and post-processors are used
    public static @Nullable Clients of(Route route, AdminClients admins, BeanFactory beans, Environment environment) {
        ProducerFactory<byte[], byte[]> producers =
                beans.getBeanProvider(ProducerFactory.class).getIfUnique();
        ConsumerFactory<byte[], byte[]> consumers =
                beans.getBeanProvider(ConsumerFactory.class).getIfUnique();
        KafkaAdmin topicAdmin = beans.getBeanProvider(KafkaAdmin.class).getIfUnique();
        return producers == null ? null : new Clients(route, producers, consumers, topicAdmin, admins, environment);
    }

    /**
     * Returns the factory of an idempotent producer, which {@code reset()} closes at once. Retries are unlimited, but the
     * delivery timeout applies unless it is overridden: nothing else ends a batch that the broker keeps refusing with a retriable error.
     */
    public DefaultKafkaProducerFactory<byte[], byte[]> producer(String role, Map<String, Object> overrides) {
        DefaultKafkaProducerFactory<byte[], byte[]> factory = new DefaultKafkaProducerFactory<>(Map.of()) {
            @Override
            protected Producer<byte[], byte[]> createRawProducer(Map<String, Object> none) {
                // The inherited method would replace the application's class loader with this library's.
                Producer<byte[], byte[]> producer = new KafkaProducer<>(producerSettings(role, overrides));
                for (ProducerPostProcessor<byte[], byte[]> processor : producers.getPostProcessors()) {
                    producer = processor.apply(producer);
                }
                return producer;
            }
        };
        factory.setPhysicalCloseTimeout(0);
        producers.getListeners().forEach(factory::addListener);
        return factory;
    }

    public Map<String, Object> producerSettings(String role, Map<String, Object> overrides) {
        Map<String, Object> config = named(producers.getConfigurationProperties(), idOf(role));
        config.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
        // Equal keys must share a partition.
        config.remove(ProducerConfig.PARTITIONER_CLASS_CONFIG);
        config.remove(ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG);
        config.put(ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
        config.put(ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        config.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
        config.computeIfPresent(
                ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION,
                (key, given) -> Math.min(MAX_IDEMPOTENT_REQUESTS, number(given)));
        config.put(ProducerConfig.RETRIES_CONFIG, Integer.MAX_VALUE);
        config.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, Integer.MAX_VALUE);
        config.putAll(overrides);
        return config;
    }

    /** Returns the application's factory of consumers, or throws an {@link IllegalStateException} that says how to get one. */
    public ConsumerFactory<byte[], byte[]> requireConsumers() {
        if (consumers == null) {
            throw new IllegalStateException("The Kafka queue '" + route.queue()
                    + "' cannot be consumed without a ConsumerFactory bean to take its settings from."
                    + " Declare one, or mark one of several as @Primary.");
        }
        return consumers;
    }

    public Consumer<byte[], byte[]> consumer() {
        ConsumerFactory<byte[], byte[]> consumers = requireConsumers();
        Map<String, Object> config = named(consumers.getConfigurationProperties(), idOf("fetcher"));
        config.put(ConsumerConfig.GROUP_ID_CONFIG, route.group());
        config.put(ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
        config.put(ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
        config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        // A reset by the client would skip deleted records in silence. OffsetResets does it instead.
        config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        config.putIfAbsent(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, FETCH_MAX_BYTES);
        if (!choseUncommitted()) {
            config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        }
        // An application's queues share a group, in which two members with one id would fence each other.
        config.computeIfPresent(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, (key, given) -> given + "-" + route.topic());
        if (!"consumer".equalsIgnoreCase(String.valueOf(config.get(ConsumerConfig.GROUP_PROTOCOL_CONFIG)))) {
            // Kafka's default takes every partition away at each rebalance, and with it the work in hand.
            config.putIfAbsent(
                    ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG, CooperativeStickyAssignor.class.getName());
        }

        DefaultKafkaConsumerFactory<byte[], byte[]> factory = new DefaultKafkaConsumerFactory<>(config);
        consumers.getPostProcessors().forEach(factory::addPostProcessor);
        Consumer<byte[], byte[]> consumer = factory.createConsumer();
        consumers.getListeners().forEach(listener -> listener.consumerAdded(idOf("fetcher"), consumer));
        return consumer;
    }

    /** Asks the environment, since Boot gives its factory {@code read_uncommitted} also when nobody has chosen that. */
    private boolean choseUncommitted() {
        Binder binder = Binder.get(environment);
        return Stream.of(
                        "consumer.properties.isolation.level", "consumer.isolation-level", "properties.isolation.level")
                .map(key -> binder.bind("spring.kafka." + key, String.class).orElse(null))
                .filter(Objects::nonNull)
                .anyMatch(level -> level.toLowerCase(Locale.ROOT).contains("uncommitted"));
    }

    /** Returns a consumer that is in no group and creates no topic, for reading up to an end that is known. */
    public Consumer<byte[], byte[]> reader(String role) {
        Map<String, Object> config = named(requireConsumers().getConfigurationProperties(), idOf(role));
        config.keySet().removeIf(name -> name.startsWith("group."));
        config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        config.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        config.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 0);
        config.put(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, READER_TIMEOUT_MILLIS);
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    /** Closes a consumer, and tells the factory's listeners. Spring Kafka 4 does not tell them of Kafka 3's timed close. */
    @SuppressWarnings("deprecation")
    public void close(Consumer<byte[], byte[]> consumer) {
        requireConsumers().getListeners().forEach(listener -> listener.consumerRemoved(idOf("fetcher"), consumer));
        consumer.close(CLOSE_WAIT);
    }

    /** Returns how long the consumer may go without a poll before it loses its place in the group. */
    public Duration maxPollInterval() {
        return Duration.ofMillis(number(requireConsumers()
                .getConfigurationProperties()
                .getOrDefault(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG, DEFAULT_MAX_POLL_MILLIS)));
    }

    /** Returns whether a group is that of the application's Kafka Streams, which cannot share one. */
    public static boolean isStreamsGroup(BeanFactory beans, String group) {
        return beans.getBeanProvider(KafkaStreamsConfiguration.class).stream()
                .anyMatch(streams -> group.equals(streams.asProperties().get("application.id")));
    }

    /** Borrows a client with the consumer's address and credentials, or else the producer's. */
    public AdminClients.Shared admin(String role) {
        return admin(
                consumers == null ? producers.getConfigurationProperties() : consumers.getConfigurationProperties(),
                role);
    }

    private AdminClients.Shared admin(Map<String, Object> ofClient, String role) {
        return admins.borrow(AdminClients.settings(named(ofClient, role), ADMIN_RETRIES));
    }

    /**
     * Runs work that creates a topic. Where the queue's own user may not, it is done again as the application's {@link
     * KafkaAdmin}, which creates the {@code NewTopic} beans, unless that belongs to another cluster.
     */
    public void withTopicAdmin(java.util.function.Consumer<Admin> work) {
        try (AdminClients.Shared own = admin("creator")) {
            try {
                work.accept(own.admin);
            } catch (AuthorizationException e) {
                if (topicAdmin == null) {
                    throw e;
                }
                try (AdminClients.Shared other = admin(topicAdmin.getConfigurationProperties(), "topic-admin")) {
                    if (!AdminClients.clusterOf(other.admin).equals(AdminClients.clusterOf(own.admin))) {
                        throw e;
                    }
                    work.accept(other.admin);
                }
            }
        }
    }

    /** Returns the distinct settings that the topic's monitor may use. They name no queue, so that queues can share a client. */
    public List<Map<String, Object>> monitorSettings(boolean asProducer, boolean asConsumer) {
        List<Map<String, Object>> ofClients = new ArrayList<>();
        if (asProducer) {
            ofClients.add(producers.getConfigurationProperties());
        }
        if (asConsumer && consumers != null) {
            ofClients.add(consumers.getConfigurationProperties());
        }
        return ofClients.stream()
                .map(ofClient -> AdminClients.settings(named(ofClient, "lag-monitor"), MONITOR_RETRIES))
                .distinct()
                .toList();
    }

    private static Map<String, Object> named(Map<String, Object> given, String id) {
        Map<String, Object> config = new HashMap<>(given);
        Object prefix = config.getOrDefault(CommonClientConfigs.CLIENT_ID_CONFIG, "fastqueue");
        config.put(CommonClientConfigs.CLIENT_ID_CONFIG, prefix + "-" + id);
        return config;
    }

    private String idOf(String role) {
        return route.topic() + "-" + route.group() + "-" + role;
    }

    private static int number(Object value) {
        return Integer.parseInt(value.toString().strip());
    }
}
