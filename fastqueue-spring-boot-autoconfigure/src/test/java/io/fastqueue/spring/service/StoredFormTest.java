package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.mail;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The files have a line for each of the {@link Samples}. They are stored data, so a line never changes. */
class StoredFormTest extends CopiesFixture {

    private static List<String> linesOf(String name) throws IOException {
        List<String> lines = Files.readAllLines(Path.of("src/test/resources/stored", name + ".jsonl"));
        assertThat(lines).hasSameSizeAs(Samples.all());
        return lines;
    }

    @Test
    void bothBootLinesWriteTheSame() throws IOException {
        List<String> lines = linesOf("0.2.0");
        for (int i = 0; i < lines.size(); i++) {
            Object sample = Samples.all().get(i);
            diskOf(sample.getClass()).run(context -> mail(context).push(sample));
            assertStored(lines.get(i));
        }
    }

    /** Those of 0.1.0 were written by the serializers that its Kafka queue used: Spring Kafka 3.3.16's and 4.2.0's. */
    @ParameterizedTest
    @ValueSource(strings = {"0.1.0-boot-3.5", "0.1.0-boot-4", "0.2.0"})
    void whatAnyReleaseWroteOnEitherLineIsRead(String release) throws IOException {
        store(linesOf(release).toArray(String[]::new));

        Samples.all().forEach(this::assertNextIs);
    }
}
