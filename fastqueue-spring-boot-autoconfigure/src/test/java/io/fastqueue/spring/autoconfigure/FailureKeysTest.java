package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.variables;
import static io.fastqueue.spring.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** The keys of the failure policy reach listeners and stages alike. */
class FailureKeysTest {

    private static final String LISTENER = "fastqueue.queues.orders.listener.";

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    enum Kind {
        LISTENER,
        STAGE;

        ApplicationContextRunner with(Handler<Object> handler, String... keys) {
            String prefix = this == LISTENER ? FailureKeysTest.LISTENER : "fastqueue.pipelines.p.stages.s.";
            ApplicationContextRunner runner = this == LISTENER
                    ? listening(handler)
                    : PipelineTest.piping(
                            runner(), "bean", queue -> Pipeline.from("p", queue).sink("s", handler));
            return runner.withPropertyValues(Stream.of(keys).map(prefix::concat).toArray(String[]::new));
        }
    }

    private static QueueConsumer<?> consumer(ApplicationContext context) {
        return context.getBean(MonitoredQueues.class).consumers().get(0);
    }

    private static void throwIt(Object error) throws Exception {
        throw (Exception) error;
    }

    private static void assertOnlyTheLastErrorIsRetried(ApplicationContextRunner runner) {
        runner.run(context -> {
            deliver(
                    context,
                    "orders",
                    new RuntimeException(new IOException()),
                    new NumberFormatException(),
                    new IllegalStateException());
            assertThat(consumer(context).deadLetters().list())
                    .map(DeadLetter::attempts)
                    .containsExactly(1, 1, 2);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aCallThatOutlastsItsTimeoutFails(Kind kind) {
        kind.with(element -> new CountDownLatch(1).await(), "timeout=20ms").run(context -> {
            deliver(context, "orders", 1);
            assertThat(consumer(context).deadLetters().list().get(0).error()).isInstanceOf(TimeoutException.class);
        });
    }

    @ParameterizedTest
    @EnumSource
    void errorsInNotOnAreNotRetried(Kind kind) {
        assertOnlyTheLastErrorIsRetried(kind.with(
                FailureKeysTest::throwIt,
                "retry.not-on=java.io.IOException, java.lang.IllegalArgumentException",
                "retry.max-attempts=2",
                "retry.backoff=1ms"));
    }

    @Test
    void aQueuesYamlListReplacesThatOfTheDefaultsAsAWhole() {
        assertOnlyTheLastErrorIsRetried(listening(FailureKeysTest::throwIt).withInitializer(yaml("""
                fastqueue:
                  defaults.listener.retry:
                    max-attempts: 2
                    backoff: 1ms
                    not-on: [java.lang.Error, java.lang.Error, java.lang.IllegalStateException]
                  queues.orders.listener.retry.notOn:
                    - java.io.IOException
                    - java.lang.IllegalArgumentException
                """)));
    }

    @ParameterizedTest
    @EnumSource
    void numberedVariablesMakeAList(Kind kind) {
        String prefix = kind == Kind.LISTENER ? "FASTQUEUE_DEFAULTS_LISTENER" : "FASTQUEUE_PIPELINES_P_STAGES_S";
        assertOnlyTheLastErrorIsRetried(kind.with(FailureKeysTest::throwIt, "retry.max-attempts=2", "retry.backoff=1ms")
                .withInitializer(variables(Map.of(
                        prefix + "_RETRY_NOTON_0", "java.io.IOException",
                        prefix + "_RETRY_NOTON_1", "java.lang.IllegalArgumentException"))));
    }

    @Test
    void aKeyForTheAttemptsKeepsTheErrorsThatTheCodeNames() {
        Retry retry = new Retry(1, Duration.ZERO, Duration.ZERO)
                .notOn(IOException.class)
                .notOn(IllegalArgumentException.class);
        assertOnlyTheLastErrorIsRetried(PipelineTest.piping(
                runner("fastqueue.pipelines.p.stages.s.retry.max-attempts=2"),
                "bean",
                queue -> Pipeline.from("p", queue).sink("s", FailureKeysTest::throwIt, stage -> stage.retry(retry))));
    }

    record Parker(List<Object> parked) implements Handler<DeadLetter<Object>> {
        @Override
        public void handle(DeadLetter<Object> letter) {
            parked.add(letter.element());
        }
    }

    static class TakesText implements Handler<String> {
        @Override
        public void handle(String text) {}
    }

    @ParameterizedTest
    @EnumSource
    void aRecovererTakesTheDeadLetters(Kind kind) {
        Exception error = new IOException();
        kind.with(FailureKeysTest::throwIt, "recoverer=park")
                .withBean("park", Parker.class, () -> new Parker(seen))
                .run(context -> {
                    deliver(context, "orders", error);
                    assertThat(consumer(context).deadLetters().size()).isZero();
                });
        assertThat(seen).containsExactly(error);
    }

    @ParameterizedTest
    @EnumSource
    void underDropOldestGarbageFlows(Kind kind) {
        kind.with(FailureKeysTest::throwIt, "dead-letter-overflow=drop-oldest").run(context -> {
            Exception error = new IOException();
            deliver(
                    context,
                    "orders",
                    IntStream.range(0, 10_050).mapToObj(unused -> error).toArray());
            assertThat(consumer(context).deadLetters().lost()).isEqualTo(50);
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            STAGE    | retry.not-on=java.lang.String                 | The class 'java.lang.String' is not a Throwable
            LISTENER | retry.not-on=java.lang.Error,java.lang.String | The class 'java.lang.String' is not a Throwable
            LISTENER | retry.not-on=com.acme.Nope                    | There is no class 'com.acme.Nope'
            LISTENER | recoverer=missing                             | There is no Handler bean named 'missing'
            STAGE    | recoverer=environment                         | There is no Handler bean named 'environment'
            LISTENER | recoverer=text                                | takes a java.lang.String, not a DeadLetter
            LISTENER | rate-per-key=20                               | rate-per-key needs a key
            LISTENER | burst-per-key=2                               | burst-per-key needs a key
            STAGE    | rate-per-key=20                               | rate-per-key needs a key, but stage 's' of pipeline 'p' has none
            """)
    void aKeyThatCannotWorkStopsTheStart(Kind kind, String key, String problem) {
        assertThat(failure(kind.with(seen::add, key).withBean("text", TakesText.class)))
                .contains(problem, "." + key.substring(0, key.indexOf('=')));
    }

    record ByInitial(List<Object> seen) {
        @QueueListener(value = "orders", key = "substring(0, 1)")
        void on(String element) {
            seen.add(element);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {LISTENER, "fastqueue.defaults.listener."})
    void eachKeyHasABucketOfItsOwn(String prefix) {
        runner(
                        "fastqueue.queues.orders=",
                        "fastqueue.shutdown-timeout=0",
                        prefix + "rate-per-key=0.001",
                        prefix + "burst-per-key=2")
                .withBean(ByInitial.class, () -> new ByInitial(seen))
                .run(context -> {
                    push(context, "orders", "a1", "a2", "a3", "b1", "b2");
                    await().atMost(LONG).until(() -> seen.contains("b2") && seen.contains("a2"));
                    assertThat(listeners(context).awaitIdle(Duration.ofMillis(50)))
                            .isFalse();
                    assertThat(seen).containsExactlyInAnyOrder("a1", "a2", "b1", "b2");
                });
    }

    @Test
    void aListenerWithoutAKeyIgnoresTheRatePerKeyOfTheDefaults() {
        listening(seen::add, "fastqueue.defaults.listener.rate-per-key=0.001")
                .run(context -> deliver(context, "orders", 1, 2, 3));
        assertThat(seen).containsExactly(1, 2, 3);
    }
}
