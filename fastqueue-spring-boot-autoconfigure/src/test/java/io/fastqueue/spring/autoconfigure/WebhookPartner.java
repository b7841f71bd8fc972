package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A server on the loopback address that takes webhooks at {@code /tenant/id}, 20 a second for each tenant. */
final class WebhookPartner implements AutoCloseable {

    /** Chooses the status of an answer, and may take its time. */
    interface Script {
        int status(String tenant, int id) throws InterruptedException;
    }

    private static final int PER_SECOND = 20;

    /** The connections that were dropped while it was down. */
    final AtomicInteger dropped = new AtomicInteger();

    /** While this is set, connections are dropped without an answer. The port stays bound, so nobody else gets it. */
    volatile boolean down;

    private final Script script;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;
    private final Map<String, Set<Integer>> arrived = new HashMap<>();
    private final Map<String, Deque<Long>> lastSecond = new HashMap<>();

    WebhookPartner(Script script) throws IOException {
        this.script = script;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Returns the ids that were accepted, in the order of their first arrival. */
    synchronized List<Integer> arrived(String tenant) {
        return List.copyOf(arrived.getOrDefault(tenant, Set.of()));
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (down) {
                dropped.incrementAndGet();
                return;
            }
            String[] path = exchange.getRequestURI().getPath().split("/", -1);
            int id = Integer.parseInt(path[2]);
            int status = admit(path[1], id, script.status(path[1], id));
            byte[] body = status == 400 ? "vat id missing".getBytes(UTF_8) : new byte[0];
            if (status == 429) {
                exchange.getResponseHeaders().set("Retry-After", "1");
            }
            exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
            if (body.length > 0) {
                exchange.getResponseBody().write(body);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized int admit(String tenant, int id, int status) {
        long now = System.nanoTime();
        Deque<Long> times = lastSecond.computeIfAbsent(tenant, unused -> new ArrayDeque<>());
        times.removeIf(time -> now - time >= TimeUnit.SECONDS.toNanos(1));
        if (times.size() >= PER_SECOND) {
            return 429;
        }
        times.add(now);
        if (status == 200) {
            arrived.computeIfAbsent(tenant, unused -> new LinkedHashSet<>()).add(id);
        }
        return status;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
