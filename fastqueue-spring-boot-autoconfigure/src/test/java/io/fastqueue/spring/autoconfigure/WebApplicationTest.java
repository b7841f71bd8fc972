package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.mockito.Mockito.verify;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.IQueue;
import io.fastqueue.StdQueue;
import io.fastqueue.spring.autoconfigure.Contexts.Audit;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

/** A whole application over HTTP, with some of its declared queues replaced as a user's test would. */
@DirtiesContext
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {
            "server.address=127.0.0.1",
            "management.endpoints.web.exposure.include=fastqueue,metrics",
            "spring.main.lazy-initialization=true",
            "spring.jackson.property-naming-strategy=SNAKE_CASE",
            "fastqueue.queues.lines.capacity=9000",
            "fastqueue.queues.lines.rate=0.5",
            "fastqueue.queues.lines.max-bytes=10",
            "fastqueue.queues.lines.overflow=drop-oldest",
            "fastqueue.queues.orders=",
            "fastqueue.queues.audit-events=",
            "fastqueue.queues.numbers.type=java.lang.Long",
            "fastqueue.queues.spied=",
            "fastqueue.defaults.listener.retry.max-attempts=3",
            "fastqueue.defaults.listener.retry.backoff=0",
            "fastqueue.defaults.listener.max-dead-letters=3",
            "fastqueue.defaults.listener.dead-letter-overflow=drop-oldest"
        })
class WebApplicationTest {

    record Shop(IQueue<Order> orders, IQueue<Audit> auditEvents, IQueue<Long> numbers, IQueue<String> spied) {}

    /** Needs the lazy meter registry, which is therefore bound while listeners are being found. */
    record Workers(MeterRegistry registry) {
        @QueueListener("orders")
        void ship(Order order) {}

        @QueueListener("spied")
        void spy(String element) {}

        @QueueListener("own")
        void check(String element) throws IOException {
            if (element.startsWith("secret")) {
                throw new IOException("No stock");
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import({Shop.class, Workers.class})
    static class Application {
        @Bean
        IQueue<String> own() {
            return new StdQueue<>(8192);
        }
    }

    @MockitoBean(name = "orders")
    IQueue<Order> mockedByName;

    @MockitoBean
    IQueue<Audit> auditEvents;

    @MockitoBean
    IQueue<Long> mockedByType;

    @MockitoSpyBean
    IQueue<String> spied;

    @Autowired
    IQueue<String> lines;

    @Autowired
    Shop shop;

    @Autowired
    QueueListeners listeners;

    @Autowired
    IQueue<String> own;

    @Autowired
    MeterRegistry registry;

    @LocalServerPort
    int port;

    @Test
    void showsAQueuesSettingsAndCountersButNoElement() throws Exception {
        lines.push("secret");
        lines.push("far too large");

        String expected = """
                {"implementation":"cqueue","overflow":"drop-oldest","closed":false,"capacity":9000,"size":1,"delayed":0,\
                "freeSlots":8999,"bytesUsed":6,"maxBytes":10,"rate":0.5,"burst":1,"pushed":1,"popped":0,"evicted":0,\
                "rejected":{"full":0,"bytes":0,"oversized":1,"closed":0,"storage":0,"key":0},"peakSize":1,\
                "slotsUsedPercent":0.011111111111111112,"bytesUsedPercent":60.0,"pushedPerSecond":""";
        assertThat(send("GET", "fastqueue/lines").body())
                .startsWith(expected)
                .contains("\"poppedPerSecond\":0.0,\"oldestAgeMillis\":")
                .contains("\"waitMillis\":{\"p50\":0.0,\"p90\":0.0,\"p99\":0.0},\"deadLetters\":0,\"troubles\":[")
                .endsWith("]}");
        assertThat(send("GET", "fastqueue").body())
                .startsWith("{\"queues\":{\"lines\":" + expected)
                .endsWith("},\"pipelines\":{}}");
        assertThat(send("GET", "metrics/fastqueue.bytes?tag=name:lines").body()).contains("\"value\":6.0");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void showsAndLogsAListenersFailuresButNoElement(CapturedOutput output) throws Exception {
        own.tryPushBulk(List.of("a", "b", "secret 1", "secret 2", "secret 3", "secret 4"));
        assertThat(listeners.awaitIdle("own", Contexts.LONG)).isTrue();

        assertThat(output)
                .contains("failed on 1 element", "No stock", "has lost 1 dead letter")
                .doesNotContain("secret");
        String body = send("GET", "fastqueue/own").body();
        assertThat(body).doesNotContain("secret").contains("""
                "listener":{"state":"running","concurrency":1,"handled":2,"failed":4,"retried":8,"deadLetters":3,\
                "deadLettersLost":1,"handlerNanos":{"p50":""");
        assertThat(List.of("handled", "failed", "retried", "dead.letters", "lost"))
                .map(name -> registry.get("fastqueue.listener." + name)
                        .tag("name", "own")
                        .meter()
                        .measure()
                        .iterator()
                        .next()
                        .getValue())
                .containsExactly(2.0, 4.0, 8.0, 3.0, 1.0);
        for (String percentile : List.of("p50", "p90", "p99")) {
            Number nanos = JsonPath.read(body, "$.listener.handlerNanos." + percentile);
            assertThat(registry.get("fastqueue.listener.time")
                            .tags("name", "own", "percentile", percentile)
                            .timeGauge()
                            .value(TimeUnit.NANOSECONDS))
                    .isPositive()
                    .isCloseTo(nanos.doubleValue(), within(1.0));
        }
    }

    @Test
    void aMockHasNoListenerAndASpyKeepsIts() {
        assertThat(listeners.all()).containsOnlyKeys("own", "spied");
    }

    @Test
    void listsUsersOwnQueuesAndLeavesOutMocks() throws Exception {
        Map<String, Object> queues = JsonPath.read(send("GET", "fastqueue").body(), "$.queues");
        assertThat(queues).containsOnlyKeys("lines", "own", "spied");
        assertThat(send("GET", "metrics/fastqueue.pushed?tag=name:orders").body())
                .contains("\"value\":0.0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing", "orders", "environment", "&lines"})
    void whatIsNotAQueueIsNotFound(String name) throws Exception {
        assertThat(send("GET", "fastqueue/" + name).statusCode()).isEqualTo(404);
    }

    @ParameterizedTest
    @ValueSource(strings = {"POST", "DELETE"})
    void isReadOnly(String method) throws Exception {
        assertThat(send(method, "fastqueue/lines").statusCode()).isEqualTo(405);
    }

    @Test
    void aWriteIsRefusedWithoutAGrantAndChangesNothing() throws Exception {
        assertThat(new Actuator(port)
                        .post("fastqueue/own", "{'rate':1,'action':'pause'}")
                        .statusCode())
                .isEqualTo(405);
        assertThat(send("GET", "fastqueue/own").body()).contains("\"rate\":0.0", "\"state\":\"running\"");
    }

    @Test
    void mocksAndSpiesTakeThePlaceOfDeclaredQueues() throws InterruptedException {
        assertThat(shop).isEqualTo(new Shop(mockedByName, auditEvents, mockedByType, spied));
        shop.spied().push("element");
        verify(spied).push("element");
        assertThat(listeners.awaitIdle("spied", Contexts.LONG)).isTrue();
        assertThat(listeners.of("spied").stats().handled()).isOne();
    }

    private HttpResponse<String> send(String method, String path) throws IOException, InterruptedException {
        return new Actuator(port).send(method, path, "application/json", "");
    }
}
