package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs {@link HeapApplication} in processes whose heap is nearly or wholly full. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "Windows has no SIGTERM")
@Tag("long")
class HeapTest {

    @TempDir
    private Path directory;

    private Process process;

    @AfterEach
    void endTheProcess() {
        process.destroyForcibly();
    }

    private void start(String heap, String scenario, String queue) throws IOException {
        process = Jvms.start(
                directory.resolve("log"),
                "-XX:+UseSerialGC",
                "-Xmn8m",
                "-Xmx" + heap,
                "-cp",
                Jvms.CLASS_PATH,
                HeapApplication.class.getName(),
                scenario,
                queue);
        awaitLine("#ready");
    }

    private String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }

    private void awaitLine(String text) {
        await().atMost(LONG).untilAsserted(() -> assertThat(log()).contains(text));
    }

    /** The backlog takes 56 MB, and a copy as leftovers would take 72 MB more. */
    @ParameterizedTest
    @ValueSource(strings = {"orders", "unread"})
    void aSigtermHandsOverABacklogOfOverHalfTheHeapAndStillLogsFailures(String queue) throws Exception {
        start("100m", "backlog", queue);

        process.destroy();

        assertThat(process.waitFor(1, TimeUnit.MINUTES)).isTrue();
        assertThat(log())
                .contains("#saved in order " + HeapApplication.BACKLOG, "{backlog=" + HeapApplication.BACKLOG + "}")
                .contains("'late' failed on 1 element(s)", "The database has gone")
                .doesNotContain("OutOfMemoryError", "secret");
    }

    @Test
    void theMonitorAndAWorkerGoOnAfterOtherCodeHasFilledTheHeap() throws Exception {
        start("40m", "fill", "");

        awaitLine("Queue 'small' refused 1 element(s)");
        assertThat(log()).contains("#idle true, RUNNING").doesNotContain("no longer watched");
    }
}
