package com.example.logs;

import static com.example.Instance.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.Guide;
import com.example.Instance;
import io.fastqueue.pipeline.Pipeline;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;

class LogGuideTest {

    @Test
    void linesAreStoredThroughAnOutageAndOnlyABadOneIsADeadLetter(@TempDir Path folder) throws Exception {
        try (Instance service = new Guide("logs.md", LogApplication.class, folder)
                .start(
                        "fastqueue.queues.lines.disk.directory=" + folder,
                        "fastqueue.queues.lines.max-bytes=16KB",
                        "fastqueue.pipelines.logs.stages.store.retry.backoff=10ms",
                        "spring.datasource.hikari.maximum-pool-size=1",
                        "spring.datasource.hikari.connection-timeout=250")) {
            Pipeline logs = service.bean(Pipeline.class);

            // While the test holds the only connection, the store cannot get one.
            Connection held = service.bean(DataSource.class).getConnection();
            try (held) {
                assertThat(service.curl("/logs").body()).isEqualTo("{\"accepted\":3}");
                await().until(() -> logs.stats().stages().stream().anyMatch(stage -> stage.retried() > 0));
            }
            String tooLongForTheColumn = "x".repeat(2001);
            String tooLongForTheQueue = "x".repeat(20_000);
            HttpResponse<String> partly = service.post(
                    "/logs",
                    "text/plain",
                    String.join("\n", "INFO a", tooLongForTheColumn, "INFO b", tooLongForTheQueue));
            service.awaitIdle();

            assertThat(partly.statusCode()).isEqualTo(429);
            assertThat(partly.body()).isEqualTo("{\"accepted\":3}");
            assertThat(service.bean(JdbcTemplate.class).queryForList("select level from log_entries", String.class))
                    .containsExactlyInAnyOrder("INFO", "ERROR", "UNKNOWN", "INFO", "INFO");
            assertThat(service.curl("/actuator/metrics/logs.errors").body()).contains("\"value\":1.0");
            assertThat(service.curl("/actuator/fastqueue/logs").body()).contains("\"name\":\"store\"");
            assertThat(service.curl("/actuator/fastqueue/logs/dead-letters").body())
                    .contains("\"total\":1", "\"stage\":\"store\"");
        }
    }
}
