package io.fastqueue.spring.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;

class KafkaRuntimeHintsTest {

    @Test
    void theSerializersThatTheClientsCreateAreKept() {
        RuntimeHints hints = new RuntimeHints();
        new KafkaRuntimeHints().registerHints(hints, getClass().getClassLoader());

        assertThat(List.of(ByteArraySerializer.class, ByteArrayDeserializer.class))
                .allMatch(type -> RuntimeHintsPredicates.reflection()
                        .onType(type)
                        .withMemberCategory(MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS)
                        .test(hints));
    }
}
