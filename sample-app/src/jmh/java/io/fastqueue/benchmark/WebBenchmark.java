package io.fastqueue.benchmark;

import io.fastqueue.spring.listener.QueueListener;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.openjdk.jmh.annotations.Param;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/**
 * A whole web application, whose endpoint computes and then pushes one element. Each of the {@code producers} is a
 * {@link WebClient} that sends its next request as soon as it has an answer, so the cores are saturated.
 */
public class WebBenchmark extends TrafficBenchmark {

    @Param("LISTENER")
    public Backend contender;

    /** The endpoint's work per request. */
    @Param("100000")
    public int workNanos;

    /** The requests that may be in flight. */
    private final Semaphore turns = new Semaphore(1);

    @Override
    @SuppressWarnings("ThreadLocalUsage") // One per run, and the threads end with it.
    Channel open(Tallies tallies) {
        WaitTimer handler = new WaitTimer(tallies, latencies);
        Endpoint endpoint = new Endpoint(tallies, Work.tokens(workNanos));
        List<String> properties = List.of(
                "logging.level.root=error",
                "spring.main.web-application-type=servlet",
                "server.address=" + WebClient.HOST.getHostAddress(),
                "server.port=0",
                "server.tomcat.max-keep-alive-requests=-1",
                Application.KEYS + "capacity=" + capacity,
                Application.KEYS + "listener.concurrency=" + consumers);
        boolean ours = contender == Backend.LISTENER;
        Application application = ours
                ? new Application(properties, endpoint, new Listening(handler))
                : new Application(properties, endpoint);
        endpoint.queue = ours
                ? new Port.Fast(application.queue())
                : Contender.valueOf(contender.name()).port(capacity);
        int port = application.bean(Environment.class).getRequiredProperty("local.server.port", Integer.class);
        ThreadLocal<WebClient> client = ThreadLocal.withInitial(() -> new WebClient(port));
        return new Channel(tally -> post(client.get()), ours ? null : Route.taking(endpoint.queue, handler))
                .closedBy(application::close);
    }

    private void post(WebClient client) throws InterruptedException {
        turns.acquire();
        try {
            client.post();
        } finally {
            turns.release();
        }
    }

    /** Starts with one request at a time, which leaves the JIT a core. Under the full load it would get little of one. */
    @Override
    void warmUp(long millis) throws InterruptedException {
        Thread.sleep(millis * 3 / 4);
        turns.release(producers - 1);
        Thread.sleep(millis / 4);
    }

    @Override
    void derive(Figures figures) {
        figures.requests = 1e6 * figures.speed;
    }

    /** What lies behind the endpoint: our queue and listener, or a JDK queue and a consumer thread. */
    public enum Backend {
        LISTENER(Dispatcher.LISTENER.toString()),
        ARRAY_BLOCKING(Contender.ARRAY_BLOCKING.toString());

        private final String label;

        Backend(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }

    @RestController
    static final class Endpoint {
        private final Tallies tallies;
        private final long workTokens;

        /** Set once the application has started, since ours is one of its beans. */
        volatile Port queue;

        Endpoint(Tallies tallies, long workTokens) {
            this.tallies = tallies;
            this.workTokens = workTokens;
        }

        @PostMapping(WebClient.PATH)
        @ResponseStatus(HttpStatus.NO_CONTENT)
        void accept() throws InterruptedException {
            Work.spend(workTokens);
            queue.put(tallies.own().produce(WaitTimer.now()));
        }
    }

    record Listening(WaitTimer handler) {
        @QueueListener(Application.QUEUE)
        void handle(Message message) {
            handler.accept(message);
        }
    }
}
