package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static io.fastqueue.spring.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskManualTest {

    private static final String PROGRAM = """
            import io.fastqueue.*;
            import io.fastqueue.disk.*;
            import io.fastqueue.worker.*;
            import java.nio.file.Path;
            import java.time.Duration;
            class Example { void run() { EXAMPLE } }
            """;

    @TempDir
    Path directory;

    @Test
    void theJavaExampleCompiles() throws IOException {
        String example = Manual.page("disk.md").examples("java").get(0);
        Path source = Files.writeString(directory.resolve("Example.java"), PROGRAM.replace("EXAMPLE", example));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", Jvms.CLASS_PATH, source.toString());
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    @Test
    void theYamlExampleDeclaresTheQueue() throws IOException {
        runner("fastqueue.queues.hooks.disk.directory=" + directory)
                .withInitializer(yaml(Manual.page("disk.md").examples("yaml").get(0)))
                .run(context -> {
                    assertThat(stats(context, "hooks").maxBytes()).isEqualTo(2L << 30);
                    assertThat(directory.resolve("hooks")).isDirectory();
                });
    }
}
