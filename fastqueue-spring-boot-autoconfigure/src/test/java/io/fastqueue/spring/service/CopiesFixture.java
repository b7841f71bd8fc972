package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** The base of the tests of what a disk queue's elements come back as. */
abstract class CopiesFixture {

    static final String JACKSON =
            SpringBootVersion.getVersion().startsWith("3.") ? "com.fasterxml.jackson" : "tools.jackson";

    @TempDir
    Path directory;

    final ApplicationContextRunner diskOf(String type) {
        return mailWith("implementation=disk", "disk.directory=" + directory, "type=" + type);
    }

    final ApplicationContextRunner diskOf(Class<?> type) {
        return diskOf(type.getName());
    }

    /** Builds a mapper of this Boot's Jackson. The builder's calls are SpEL, since its class differs between the lines. */
    static Object mapper(String calls) {
        return new SpelExpressionParser()
                .parseExpression("T(" + JACKSON + ".databind.json.JsonMapper).builder()." + calls + ".build()")
                .getValue();
    }

    /** Leaves records in the queue, as another program would have written them. */
    final void store(String... json) {
        diskOf(String.class).run(context -> Stream.of(json).forEach(mail(context)::push));
    }

    final void assertStored(String json) {
        diskOf("byte[]")
                .run(context -> assertThat(new String((byte[]) mail(context).tryPop(), UTF_8))
                        .isEqualTo(json));
    }

    final void assertNextIs(Object element) {
        diskOf(element.getClass())
                .run(context -> assertThat(mail(context).tryPop())
                        .usingRecursiveComparison()
                        .isEqualTo(element));
    }
}
