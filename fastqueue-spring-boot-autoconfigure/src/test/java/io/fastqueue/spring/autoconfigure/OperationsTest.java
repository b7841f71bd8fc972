package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What an operator sees and does over HTTP. */
class OperationsTest {

    private static final AtomicBoolean failing = new AtomicBoolean();
    private static final AtomicBoolean threadsEnd = new AtomicBoolean();

    private static ConfigurableApplicationContext context;
    private static Actuator actuator;

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {
        @QueueListener("orders")
        void handle(String element) throws IOException {
            if (failing.get()) {
                throw new IOException("No stock");
            }
        }

        @Bean
        Pipeline logs(IQueue<String> lines) {
            return Pipeline.from("logs", lines)
                    .traceEvery(1)
                    .map("trim", String::strip)
                    .sink("store", this::handle);
        }

        @Bean
        ThreadFactory threads() {
            return task -> new Thread(threadsEnd.get() ? () -> {} : task);
        }

        @Bean
        static ToLongFunction<Integer> value() {
            return number -> number;
        }

        @Bean
        IQueue<Integer> own() {
            return QueueBuilder.<Integer>named("own")
                    .maxBytes(1, number -> number)
                    .build();
        }

        @Bean
        IQueue<byte[]> ownBytes() {
            return QueueBuilder.<byte[]>named("ownBytes").build();
        }
    }

    private static ConfigurableApplicationContext start(String... properties) {
        return new SpringApplicationBuilder(Application.class)
                .properties("server.address=127.0.0.1", "server.port=0", "server.shutdown=immediate")
                .properties("fastqueue.queues.orders.capacity=8192", "fastqueue.queues.lines=")
                .properties(properties)
                .run();
    }

    private static Actuator actuatorOf(ConfigurableApplicationContext context) {
        return new Actuator(context.getEnvironment().getRequiredProperty("local.server.port", Integer.class));
    }

    @BeforeAll
    static void startWithEverythingGranted() {
        context = start(
                "management.endpoints.web.exposure.include=fastqueue,health,prometheus",
                "management.endpoint.fastqueue.access=unrestricted",
                "management.endpoint.health.show-details=always",
                "spring.main.lazy-initialization=true",
                "fastqueue.queues.orders.listener.thread-factory=threads",
                "fastqueue.pipelines.logs.stages.store.thread-factory=threads",
                "fastqueue.queues.orders.listener.max-dead-letters=3",
                "fastqueue.queues.derived.rate=10",
                "fastqueue.queues.fixed.burst=7",
                "fastqueue.queues.sized.sizer=value",
                "fastqueue.queues.text.type=java.lang.String",
                "fastqueue.queues.numbers.type=java.lang.Integer",
                "fastqueue.queues.untyped=");
        actuator = actuatorOf(context);
    }

    @AfterAll
    static void close() {
        context.close();
    }

    private static String change(String name, String json) throws Exception {
        HttpResponse<String> response = actuator.post("fastqueue/" + name, json);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }

    @Test
    void byDefaultNothingIsExposed() throws Exception {
        try (ConfigurableApplicationContext plain = start()) {
            Actuator closed = actuatorOf(plain);
            for (String path : List.of("fastqueue", "fastqueue/orders", "health/fastqueue", "prometheus")) {
                assertThat(closed.get(path).statusCode()).as(path).isEqualTo(404);
            }
            assertThat(closed.post("fastqueue/orders", "{'action':'pause'}").statusCode())
                    .isEqualTo(404);
            assertThat(closed.get("health").body()).contains("UP").doesNotContain("orders");
        }
    }

    @Test
    void anExecutorIsShownAndPausedAsAListener() throws Exception {
        try (ConfigurableApplicationContext own = start(
                "management.endpoints.web.exposure.include=fastqueue",
                "management.endpoint.fastqueue.access=unrestricted",
                "spring.main.lazy-initialization=true",
                "fastqueue.queues.mail.executor=true")) {
            assertThat(actuatorOf(own).read("fastqueue/mail", "$.listener.state"))
                    .isEqualTo("running");
            actuatorOf(own).post("fastqueue/mail", "{'action':'pause'}");
            assertThat(actuatorOf(own).read("fastqueue/mail", "$.listener.state"))
                    .isEqualTo("paused");
        }
    }

    @Test
    void rateAndBurstEachKeepTheOtherAsItWasConfigured() throws Exception {
        assertThat(change("derived", "{'rate':99.5}")).contains("\"rate\":99.5,\"burst\":100,");
        assertThat(change("derived", "{'burst':3}")).contains("\"rate\":99.5,\"burst\":3,");
        assertThat(change("derived", "{'rate':'20','burst':0}")).contains("\"rate\":20.0,\"burst\":20,");
        assertThat(change("fixed", "{'rate':50}")).contains("\"rate\":50.0,\"burst\":7,");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sized", "own"})
    void aNewBudgetKeepsTheQueuesOwnSizeFunction(String name) throws Exception {
        change(name, "{'maxBytes':0}");
        change(name, "{'maxBytes':'1kb'}");

        assertThat(queue(context, name).tryPushBulk(List.of(1000, 24, 1))).isEqualTo(2);
    }

    @Test
    void aFirstBudgetIsAcceptedForATypeWithABuiltInSize() throws Exception {
        change("text", "{'maxBytes':3}");
        change("ownBytes", "{'maxBytes':3}");

        assertThat(queue(context, "text").tryPushBulk(List.of("abc", "d"))).isOne();
        assertThat(queue(context, "ownBytes").tryPushBulk(List.of(new byte[3], new byte[1])))
                .isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            numbers | {'rate':5,'maxBytes':100}            | size of this queue's elements is unknown
            untyped | {'maxBytes':100}                     | Give the queue a sizer
            text    | {'maxBytes':9,'rate':-1}             | rate must be
            text    | {'rate':'NaN'}                       | rate must be
            text    | {'rate':'1e999'}                     | rate must be
            text    | {'rate':'1e-999'}                    | rate must be
            text    | {'rate':''}                          | rate must be
            text    | {'rate':5,'burst':1.5}               | burst must be
            text    | {'burst':-1}                         | burst must be
            text    | {'maxBytes':'-1'}                    | maxBytes must be
            text    | {'maxBytes':'99999999999TB'}         | maxBytes must be
            text    | {'rate':5,'action':'pause'}          | no listener or pipeline
            orders  | {'rate':5,'action':'stop'}           | action must be
            orders  | {'action':'discard','ids':''}        | ids must be
            orders  | {'action':'replay','ids':'1,x'}      | ids must be
            orders  | {'rate':5,'ids':'1'}                 | go only with
            text    | {'action':'discard','all':true}      | no listener or pipeline
            orders  | {'max-bytes':5}                      | no field 'max-bytes'
            text    | {}                                   | at least one of rate, burst, maxBytes and action
            """)
    void aBadValueGets400WithTheReasonAndChangesNothing(String name, String json, String reason) throws Exception {
        QueueStats before = stats(context, name);

        HttpResponse<String> response = actuator.post("fastqueue/" + name, json);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains(reason);
        assertThat(stats(context, name)).isEqualTo(before);
    }

    @Test
    void aWriteNeedsAKnownNameAndJson() throws Exception {
        assertThat(actuator.post("fastqueue/missing", "{'rate':1}").statusCode())
                .isEqualTo(404);
        assertThat(actuator.send("POST", "fastqueue/orders", "application/x-www-form-urlencoded", "action=pause")
                        .statusCode())
                .isEqualTo(415);
    }

    @ParameterizedTest
    @CsvSource({"orders, orders", "logs, lines", "lines, lines"})
    void aConsumerIsPausedAndResumed(String name, String queue) throws Exception {
        change(name, "{'action':'pause'}");
        push(context, queue, "waits");
        assertThat(listeners(context).awaitIdle(Duration.ofMillis(50))).isFalse();
        assertThat(stats(context, queue).size()).isOne();

        change(name, "{'action':'resume'}");
        assertThat(listeners(context).awaitIdle(LONG)).isTrue();
    }

    @ParameterizedTest
    @ExtendWith(OutputCaptureExtension.class)
    @CsvSource({"orders, orders", "logs, lines"})
    void deadLettersAreReplayedAndNoPayloadAppearsAnywhere(String name, String queue, CapturedOutput output)
            throws Exception {
        failing.set(true);
        deliver(context, queue, "secret 1", "secret 2");
        failing.set(false);
        for (String path : List.of("fastqueue", "health", "prometheus")) {
            assertThat(actuator.get(path).body()).contains(queue).doesNotContain("secret");
        }
        assertThat(actuator.get("fastqueue/" + name).body())
                .contains("\"deadLetters\":2")
                .doesNotContain("secret");

        assertThat(change(name, "{'action':'replay'}"))
                .startsWith("{\"replayed\":2,")
                .doesNotContain("secret");

        assertThat(listeners(context).awaitIdle(LONG)).isTrue();
        assertThat(actuator.get("fastqueue/" + name).body()).contains("\"deadLetters\":0");
        assertThat(output)
                .contains("has changed '" + name + "': action=replay.")
                .doesNotContain("secret");
    }

    @ParameterizedTest
    @CsvSource({"orders, orders", "logs, lines"})
    void deadLettersAreReplayedOrDiscardedByTheirIds(String name, String queue) throws Exception {
        QueueConsumer<Object> consumer = name.equals("logs")
                ? context.getBean(Pipeline.class)
                : listeners(context).of(name);
        failing.set(true);
        deliver(context, queue, "a", "b", "c");
        failing.set(false);
        List<Long> ids =
                consumer.deadLetters().list().stream().map(DeadLetter::id).toList();

        assertThat(actuator.post("fastqueue/" + name, "{'action':'discard','ids':[" + ids.get(1) + "]}")
                        .statusCode())
                .as("Actuator takes no array")
                .isEqualTo(400);
        assertThat(change(name, "{'action':'replay','ids':" + ids.get(0) + "}")).startsWith("{\"replayed\":1,");
        assertThat(change(name, "{'action':'discard','ids':'" + ids.get(0) + ", " + ids.get(2) + "'}"))
                .startsWith("{\"discarded\":1,");
        assertThat(consumer.deadLetters().list()).map(DeadLetter::element).containsExactly("b");
        assertThat(change(name, "{'action':'discard','all':true}")).startsWith("{\"discarded\":1,");
        assertThat(consumer.awaitIdle(LONG)).isTrue();
        assertThat(consumer.deadLetters().size()).isZero();
    }

    @Test
    void aBlockedListenerTurnsTheApplicationDownUntilItsDeadLettersAreReplayed() throws Exception {
        Listener<Object> listener = listeners(context).of("orders");
        long handled = listener.stats().handled();
        failing.set(true);
        push(context, "orders", "a", "b", "c", "d");
        await().atMost(LONG).until(() -> listener.state() == State.BLOCKED);
        failing.set(false);

        assertThat(actuator.get("health").statusCode()).isEqualTo(503);
        assertThat(actuator.get("health/fastqueue").body()).contains("\"DOWN\"", "\"listener\":\"blocked\"");
        assertThat(actuator.read("fastqueue/orders", "listener.state")).isEqualTo("blocked");
        assertThat(actuator.get("prometheus").body())
                .contains("fastqueue_listener_state{name=\"orders\",state=\"blocked\"} 1");

        change("orders", "{'action':'replay'}");
        assertThat(listener.awaitIdle(LONG)).isTrue();
        assertThat(listener.stats().handled()).isEqualTo(handled + 4);
        assertThat(actuator.read("health/fastqueue", "status")).isEqualTo("UP");
    }

    @Test
    void aFullQueueWithAPausedListenerIsUp() throws Exception {
        Listener<Object> listener = listeners(context).of("orders");
        listener.pause();
        queue(context, "orders").tryPushBulk(Collections.nCopies(8200, "x"));

        assertThat(actuator.get("health/fastqueue").body())
                .contains("\"status\":\"UP\"", "\"orders\":{\"size\":8192,\"slotsUsedPercent\":100.0,")
                .contains("\"rejected\":8,", "\"listener\":\"paused\"", "\"logs\":\"running\"");

        listener.resume();
        assertThat(listener.awaitIdle(LONG)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDeadConsumerTurnsTheApplicationDown(boolean pipeline) throws Exception {
        QueueConsumer<Object> consumer =
                pipeline ? context.getBean(Pipeline.class) : listeners(context).of("orders");
        consumer.stop(LONG);
        assertThat(actuator.read("health/fastqueue", "status")).isEqualTo("UP");
        threadsEnd.set(true);
        consumer.start();
        threadsEnd.set(false);
        await().atMost(LONG).until(() -> consumer.state() == State.DEAD);

        assertThat(actuator.get("health").statusCode()).isEqualTo(503);
        assertThat(actuator.get("health/fastqueue").body()).contains("\"DOWN\"", "\"dead\"");

        consumer.start();
        assertThat(actuator.read("health/fastqueue", "status")).isEqualTo("UP");
    }
}
