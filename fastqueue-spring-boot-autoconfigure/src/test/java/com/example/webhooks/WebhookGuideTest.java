package com.example.webhooks;

import static com.example.Instance.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.Guide;
import com.example.Instance;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebhookGuideTest {

    private static final String QUEUE = "fastqueue.queues.webhooks.";
    private static final String ENDPOINT = "/actuator/fastqueue/webhooks";

    private record Call(String id, String body, long nanos) {}

    /** Answers with the given statuses in turn, and then with 200. */
    private record Receiver(String retryAfter, Queue<Integer> statuses, List<Call> calls) {
        Receiver(String retryAfter, Integer... statuses) {
            this(retryAfter, new ConcurrentLinkedQueue<>(List.of(statuses)), new CopyOnWriteArrayList<>());
        }

        void answer(HttpExchange exchange) throws IOException {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            calls.add(new Call(exchange.getRequestHeaders().getFirst("Webhook-Id"), body, System.nanoTime()));
            exchange.getResponseHeaders().add("Retry-After", retryAfter);
            exchange.sendResponseHeaders(statuses.isEmpty() ? 200 : statuses.remove(), -1);
            exchange.close();
        }
    }

    private final Receiver acme = new Receiver("3600", 429);
    private final Receiver globex = new Receiver("1", 429, 500, 200, 400);
    private HttpServer server;

    @BeforeEach
    void startTheReceivers() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/acme", acme::answer);
        server.createContext("/globex", globex::answer);
        server.start();
    }

    @AfterEach
    void stopTheReceivers() {
        server.stop(0);
    }

    @Test
    void eachAnswerHasItsOutcomeAndATenantThatWaitsHoldsUpNoOther(@TempDir Path folder) throws Exception {
        String url = "http://127.0.0.1:" + server.getAddress().getPort();
        try (Instance service = new Guide("webhooks.md", WebhookApplication.class, folder)
                .start(
                        "tenants.urls.acme=" + url + "/acme",
                        "tenants.urls.globex=" + url + "/globex",
                        QUEUE + "disk.directory=" + folder,
                        QUEUE + "max-per-key=2",
                        QUEUE + "listener.retry.max-attempts=2",
                        QUEUE + "listener.retry.backoff=10ms")) {
            // Acme asks for an hour's pause, and fills its share of the queue.
            assertThat(service.curl("/tenants/acme/events").statusCode()).isEqualTo(202);
            assertThat(publish(service, "acme", "2")).isEqualTo(202);
            assertThat(publish(service, "acme", "3")).isEqualTo(429);
            assertThat(publish(service, "nobody", "1")).isEqualTo(404);

            // Globex's first webhook passes at its third call, though it has two attempts. Its second is refused.
            assertThat(publish(service, "globex", "1")).isEqualTo(202);
            assertThat(publish(service, "globex", "2")).isEqualTo(202);
            await().untilAsserted(() -> assertThat(
                            service.curl(ENDPOINT + "/dead-letters").body())
                    .contains("\"total\":1", "\"attempts\":1", "RefusedException"));

            List<Call> calls = globex.calls();
            assertThat(calls).extracting(Call::body).containsExactly("1", "1", "1", "2");
            assertThat(calls.get(2).id()).isEqualTo(calls.get(0).id());
            assertThat(Duration.ofNanos(calls.get(1).nanos() - calls.get(0).nanos()))
                    .isGreaterThan(Duration.ofMillis(990));
            assertThat(acme.calls()).hasSize(1);
            assertThat(service.curl(ENDPOINT + "/keys").body()).contains("\"key\":\"acme\"", "\"count\":2");

            assertThat(service.curl(ENDPOINT).body()).contains("\"discarded\":2");
            service.post(ENDPOINT, "application/json", "{\"action\": \"replay\"}");
            service.awaitIdle();
            assertThat(calls).extracting(Call::body).containsExactly("1", "1", "1", "2", "2");
        }
    }

    private static int publish(Instance service, String tenant, String json) throws Exception {
        return service.post("/tenants/" + tenant + "/events", "application/json", json)
                .statusCode();
    }
}
