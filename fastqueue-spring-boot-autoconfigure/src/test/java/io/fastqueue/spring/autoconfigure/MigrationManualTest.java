package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MigrationManualTest {

    private static final String PREAMBLE = """
            import io.fastqueue.*;
            import io.fastqueue.spring.listener.*;
            import io.fastqueue.worker.*;
            import java.util.concurrent.*;
            import org.springframework.boot.task.*;
            import org.springframework.context.annotation.*;
            import org.springframework.scheduling.annotation.*;
            import org.springframework.scheduling.concurrent.*;
            import org.springframework.stereotype.*;
            import org.springframework.transaction.event.*;
            record OrderPlaced() {}
            """;

    /** Each gets a class of its own to nest in, since before and after have the same names. */
    @Test
    void theJavaExamplesCompile(@TempDir Path build) throws IOException {
        List<String> examples = Manual.page("migration.md").examples("java");
        assertThat(examples).isNotEmpty();
        StringBuilder text = new StringBuilder(PREAMBLE);
        for (int i = 0; i < examples.size(); i++) {
            text.append("class Example" + i + " {\n" + examples.get(i) + "}\n");
        }
        Path source = Files.writeString(build.resolve("Examples.java"), text);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", Jvms.CLASS_PATH, source.toString());
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    @Test
    void theYamlExampleDeclaresTheExecutor() throws IOException {
        assertThat(Manual.page("migration.md").examples("yaml"))
                .singleElement()
                .satisfies(text -> runner().withInitializer(yaml(text))
                        .run(context -> assertThat(context).hasBean("mailExecutor")));
    }
}
