package io.fastqueue.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the {@link Soak} in a JVM of its own, under a small heap. For ten minutes:
 *
 * <pre>mvn -pl fastqueue-core test -Dtest=SoakTest -Dsoak.seconds=600</pre>
 *
 * <ul>
 *   <li>{@code -Dsoak.seconds=4}: how long it runs.
 *   <li>{@code -Dsoak.seed=1}: decides the settings and the disturbances, though not how threads are scheduled.
 *   <li>{@code -Dsoak.virtual=false}: whether all threads are virtual, which needs Maven to run on JDK 21 or later.
 *   <li>{@code -Dsoak.heap=64m}: the cap on the heap.
 * </ul>
 */
class SoakTest {

    @Test
    @Timeout(value = Long.MAX_VALUE, unit = TimeUnit.NANOSECONDS) // the wait below follows the soak's length
    void nothingIsLostRepeatedReorderedStuckOrLeaked(@TempDir Path directory) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("-Xmx" + System.getProperty("soak.heap", "64m"));
        command.add("-XX:+ExitOnOutOfMemoryError");
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("soak."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(
                List.of("-cp", System.getProperty("java.class.path"), Soak.class.getName(), directory.toString()));
        Path failure = directory.resolve("failure");

        Process soak = new ProcessBuilder(command)
                .redirectOutput(failure.toFile())
                .redirectError(Redirect.INHERIT)
                .start();

        try {
            assertThat(soak.waitFor(Soak.SECONDS + 3 * Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .as("the soak stops by itself")
                    .isTrue();
            assertThat(soak.exitValue()).as("%s", Files.readString(failure)).isZero();
        } finally {
            soak.destroyForcibly();
        }
    }
}
