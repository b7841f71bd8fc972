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
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListenerManualTest {

    private static final String PREAMBLE = """
            import static org.assertj.core.api.Assertions.*;
            import static org.mockito.Mockito.*;
            import io.fastqueue.*;
            import io.fastqueue.spring.listener.*;
            import io.fastqueue.worker.*;
            import java.net.*;
            import java.time.*;
            import java.util.*;
            import org.junit.jupiter.api.Test;
            import org.springframework.beans.factory.annotation.*;
            import org.springframework.boot.test.context.*;
            import org.springframework.context.annotation.*;
            import org.springframework.context.event.EventListener;
            import org.springframework.http.*;
            import org.springframework.jdbc.core.*;
            import org.springframework.stereotype.*;
            import org.springframework.test.context.bean.override.mockito.*;
            import org.springframework.transaction.annotation.*;
            import org.springframework.transaction.event.*;
            import org.springframework.web.bind.annotation.*;
            import org.springframework.web.client.*;
            """;

    @ParameterizedTest
    @ValueSource(strings = {"listeners.md", "transactions.md", "../README.md"})
    void theJavaExamplesCompile(String page, @TempDir Path build) throws IOException {
        List<String> examples = Manual.page(page).examples("java");
        assertThat(examples).isNotEmpty();
        Path source = Files.writeString(build.resolve("Examples.java"), PREAMBLE + String.join("\n", examples));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", Jvms.CLASS_PATH, source.toString());
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"listeners.md", "../README.md"})
    void theYamlExamplesStart(String page) throws IOException {
        assertThat(Manual.page(page).examples("yaml"))
                .isNotEmpty()
                .allSatisfy(text -> runner().withInitializer(yaml(text))
                        .run(context -> assertThat(context).hasBean("orders")));
    }
}
