package io.fastqueue.spring.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.util.ClassUtils;

class KafkaRuntimeHintsTest {

    @Test
    void theSerializersThatAQueueCreatesAreKept() {
        RuntimeHints hints = new RuntimeHints();
        new KafkaRuntimeHints().registerHints(hints, getClass().getClassLoader());
        Json json = new Json(null);

        assertThat(List.of(
                        json.serializer().getClass(),
                        json.deserializer(String.class).getClass()))
                .allMatch(type -> RuntimeHintsPredicates.reflection()
                        .onType(type)
                        .withMemberCategory(MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS)
                        .test(hints));
        assertThat(RuntimeHintsPredicates.reflection().onType(ClassUtils.resolveClassName(Json.MAPPER, null)))
                .accepts(hints);
    }
}
