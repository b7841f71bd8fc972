package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Ends a real process while clients keep pushing to it. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "Windows has no SIGTERM")
@Tag("long")
class SigtermTest {

    private final HttpClient http = HttpClient.newHttpClient();
    private final Set<String> confirmed = ConcurrentHashMap.newKeySet();
    private final AtomicInteger ids = new AtomicInteger();
    private Path log;

    @Test
    void everyAcceptedElementIsHandledOrHandedOver(@TempDir Path directory) throws Exception {
        log = directory.resolve("log");
        Process process = Jvms.start(
                log,
                "-cp",
                Jvms.CLASS_PATH,
                SigtermApplication.class.getName(),
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--management.server.address=127.0.0.1",
                "--management.server.port=0",
                "--fastqueue.shutdown-timeout=3s",
                "--fastqueue.defaults.listener.concurrency=2",
                "--fastqueue.queues.orders.rate=20",
                "--fastqueue.queues.audit=",
                "--fastqueue.queues.late=");
        ExecutorService clients = Executors.newCachedThreadPool();
        try {
            String port = await().atMost(Duration.ofMinutes(3))
                    .failFast(() -> assertThat(process.isAlive())
                            .as(Files.readString(log))
                            .isTrue())
                    .until(() -> lines("port"), found -> !found.isEmpty())
                    .get(0);
            List<Future<?>> running = new ArrayList<>();
            running.add(clients.submit(() -> post(port, "late", "straggler")));
            for (int i = 0; i < 4; i++) {
                running.add(clients.submit(() -> {
                    boolean answered = true;
                    while (answered) {
                        answered = post(port, "orders", "" + ids.incrementAndGet());
                    }
                }));
            }
            await().atMost(LONG)
                    .until(() -> confirmed.size() >= 300 && !lines("waiting").isEmpty());

            process.destroy();
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
            for (Future<?> client : running) {
                client.get(1, TimeUnit.MINUTES);
            }
        } finally {
            process.destroyForcibly();
            clients.shutdownNow();
        }

        assertThat(process.exitValue()).isEqualTo(128 + 15);
        assertThat(lines("refused")).isEmpty();
        assertThat(lines("accepted")).containsAll(confirmed);
        assertThat(lines("handled")).contains("straggler").hasSizeGreaterThan(1);
        assertThat(lines("saved")).contains("7");
        Set<String> accountedFor = new HashSet<>(lines("handled"));
        accountedFor.addAll(lines("saved"));
        assertThat(accountedFor).isEqualTo(Set.copyOf(lines("accepted")));
    }

    /** Returns false once the server has stopped answering. */
    private boolean post(String port, String queue, String id) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + queue + "/" + id))
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        try {
            return http.send(request, HttpResponse.BodyHandlers.ofString())
                            .body()
                            .equals("true")
                    && confirmed.add(id);
        } catch (IOException | InterruptedException e) {
            return false;
        }
    }

    private List<String> lines(String what) throws IOException {
        return Pattern.compile("#" + what + " (\\w+)\\R")
                .matcher(Files.readString(log))
                .results()
                .map(line -> line.group(1))
                .toList();
    }
}
