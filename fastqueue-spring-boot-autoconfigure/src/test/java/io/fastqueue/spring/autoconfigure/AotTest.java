package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Jvms.CLASS_PATH;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;

/** Takes an application through the steps of a build with AOT: generate, compile, run. */
@Tag("long")
class AotTest {

    @TempDir
    Path build;

    @Test
    void generatedCodeInjectsQueuesWithTheValuesOfRunTime() throws Exception {
        Path sources = build.resolve("sources");
        String classes = build.resolve("classes").toString();
        String main = AotApplication.class.getName();
        java(
                "-cp",
                CLASS_PATH,
                SpringApplicationAotProcessor.class.getName(),
                main,
                sources.toString(),
                build.resolve("resources").toString(),
                classes,
                "test",
                "test");

        List<String> javac = new ArrayList<>(List.of("-proc:none", "-cp", CLASS_PATH, "-d", classes));
        try (Stream<Path> files = Files.walk(sources)) {
            files.filter(Files::isRegularFile).forEach(file -> javac.add(file.toString()));
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac.toArray(String[]::new)))
                .isZero();

        assertThat(java(
                        "-Dspring.aot.enabled=true",
                        "-cp",
                        classes + File.pathSeparator + CLASS_PATH,
                        main,
                        "--fastqueue.queues.orders.capacity=10000"))
                .contains(
                        "AOT-processed",
                        "shipped early",
                        "tasks ran on fastqueue-mail-1 and task-1",
                        "orders of 10000, audit-events; monitored: [audit-events, mail, orders]");
    }

    private String java(String... arguments) throws IOException, InterruptedException {
        Path log = build.resolve("log");
        Process process = Jvms.start(log, arguments);
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
            String output = Files.readString(log);
            assertThat(process.exitValue()).as(output).isZero();
            return output;
        } finally {
            process.destroyForcibly();
        }
    }
}
