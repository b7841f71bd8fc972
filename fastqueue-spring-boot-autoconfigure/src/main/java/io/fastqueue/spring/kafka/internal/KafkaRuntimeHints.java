package io.fastqueue.spring.kafka.internal;

import io.fastqueue.spring.kafka.KafkaStats;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Tells a native image what a Kafka queue loads by name. It also runs where Kafka is not on the class path. */
public final class KafkaRuntimeHints implements RuntimeHintsRegistrar {

    /** The classes that {@code Clients} configures. */
    private static final List<String> CREATED = List.of(
            "org.apache.kafka.common.serialization.ByteArraySerializer",
            "org.apache.kafka.common.serialization.ByteArrayDeserializer",
            "org.apache.kafka.clients.consumer.CooperativeStickyAssignor");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        for (String name : CREATED) {
            hints.reflection().registerTypeIfPresent(loader, name, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        }
        hints.reflection().registerTypeIfPresent(loader, "org.springframework.kafka.core.ProducerFactory");
        new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), KafkaStats.class);
    }
}
