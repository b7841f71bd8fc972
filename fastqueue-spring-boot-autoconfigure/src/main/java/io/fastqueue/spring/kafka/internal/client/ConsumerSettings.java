package io.fastqueue.spring.kafka.internal.client;

import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** The consumer's settings whose Kafka defaults are unsafe for a queue, and which stay the user's to choose. */
final class ConsumerSettings {

    /**
     * Kafka's default is 50 MB for each broker. A consumer holds an answer, the records copied from it and the next answer,
     * beside what the queue has decoded. A larger batch still comes whole.
     */
    private static final int FETCH_MAX_BYTES = 8 << 20;

    private ConsumerSettings() {}

    static void applyDefaults(Map<String, Object> config, Environment environment) {
        config.putIfAbsent(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, FETCH_MAX_BYTES);
        if (!choseUncommitted(environment)) {
            config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        }
    }

    /** Asks the environment, since Boot gives its factory {@code read_uncommitted} also when nobody has chosen that. */
    private static boolean choseUncommitted(Environment environment) {
        Binder binder = Binder.get(environment);
        return Stream.of(
                        "consumer.properties.isolation.level", "consumer.isolation-level", "properties.isolation.level")
                .map(key -> binder.bind("spring.kafka." + key, String.class).orElse(null))
                .filter(Objects::nonNull)
                .anyMatch(level -> level.toLowerCase(Locale.ROOT).contains("uncommitted"));
    }
}
