package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.variables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Retry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mockito.Mockito;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

class PipelineTest {

    private static final String STAGES = "fastqueue.pipelines.numbers.stages.";

    private final List<Object> seen = new CopyOnWriteArrayList<>();
    private final List<LeftoverEvent> events = new CopyOnWriteArrayList<>();

    /** Adds a pipeline bean on the queue orders. */
    static ApplicationContextRunner piping(
            ApplicationContextRunner runner, String bean, Function<IQueue<Object>, Pipeline> pipeline) {
        return runner.withPropertyValues("fastqueue.queues.orders=")
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(bean, Pipeline.class, () -> pipeline.apply(Contexts.queue(context, "orders"))));
    }

    private Pipeline numbers(IQueue<Object> queue) {
        return Pipeline.from("numbers", queue)
                .traceEvery(1)
                .map(
                        "parse",
                        text -> Integer.parseInt((String) text),
                        stage -> stage.workers(2).retry(new Retry(2, Duration.ZERO, Duration.ZERO)))
                .filter(
                        "only-even",
                        number -> number % 2 == 0,
                        stage -> stage.workers(3).linkCapacity(50))
                .sink("collect", seen::add);
    }

    private ApplicationContextRunner numbers(String... properties) {
        return piping(recording(runner(properties)), "bean", this::numbers);
    }

    private ApplicationContextRunner recording(ApplicationContextRunner runner) {
        ApplicationListener<?> recorder = event -> {
            if (event instanceof PayloadApplicationEvent<?> sent && sent.getPayload() instanceof LeftoverEvent left) {
                events.add(left);
            }
        };
        return runner.withInitializer(context -> context.addApplicationListener(recorder));
    }

    @Test
    void aLazyPipelineRunsAndIsShownInTheEndpointAndTheMeters() {
        numbers("management.endpoints.web.exposure.include=fastqueue")
                .withBean(LazyInitializationBeanFactoryPostProcessor.class)
                .run(context -> {
                    deliver(context, "orders", "1", "2", "secret", "4");
                    assertThat(seen).containsExactly(2, 4);

                    FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);
                    assertThat(endpoint.one("numbers"))
                            .containsOnlyKeys(
                                    "state",
                                    "queue",
                                    "bottleneck",
                                    "throttled",
                                    "latencyMillis",
                                    "deadLetters",
                                    "deadLettersLost",
                                    "traces",
                                    "stages")
                            .containsEntry("state", "running")
                            .containsEntry("queue", "orders")
                            .containsEntry("deadLetters", 1);
                    DocumentContext all = JsonPath.parse(endpoint.all());
                    assertThat(all.<List<Long>>read("pipelines.numbers.stages[*].in"))
                            .containsExactly(4L, 3L, 2L);
                    assertThat(all.<List<Long>>read("pipelines.numbers.traces[*].sequence"))
                            .containsExactlyInAnyOrder(0L, 1L, 3L);
                    assertThat(all.<Double>read("pipelines.numbers.latencyMillis.p99"))
                            .isPositive();
                    assertThat(all.jsonString()).doesNotContain("secret");

                    MeterRegistry registry = new SimpleMeterRegistry();
                    context.getBean(QueueMetrics.class).bindTo(registry);
                    assertThat(registry.get("fastqueue.stage.filtered")
                                    .tags("name", "numbers", "stage", "only-even")
                                    .functionCounter()
                                    .count())
                            .isOne();
                    assertThat(registry.get("fastqueue.pipeline.dead.letters")
                                    .gauge()
                                    .value())
                            .isOne();
                    assertThat(registry.get("fastqueue.pipeline.state")
                                    .tag("state", "running")
                                    .gauge()
                                    .value())
                            .isOne();
                });
    }

    @Test
    void onlyTheKeysThatAreSetOverrideTheCode() {
        numbers(
                        STAGES + "parse.retry.max-attempts=4",
                        STAGES + "parse.workers=",
                        STAGES + "onlyEven.workers=5",
                        STAGES + "only-even.link-capacity=6")
                .withInitializer(variables(Map.of(
                        "FASTQUEUE_PIPELINES_NUMBERS_STAGES_COLLECT_LINK_CAPACITY", "7",
                        "FASTQUEUE_PIPELINES_SERVICE_HOST", "127.0.0.1")))
                .run(context -> {
                    deliver(context, "orders", "bad");
                    assertThat(context.getBean(Pipeline.class).stats().stages())
                            .extracting(StageStats::workers, StageStats::linkCapacity, StageStats::retried)
                            .containsExactly(tuple(2, 131_072, 3L), tuple(5, 6, 0L), tuple(1, 7, 0L));
                });
    }

    @Test
    void namesWithDotsAreWrittenInBrackets() {
        piping(
                        runner("fastqueue.pipelines[logs.eu].stages[parse.v2].workers=4"),
                        "bean",
                        queue -> Pipeline.from("logs.eu", queue).sink("parse.v2", seen::add))
                .run(context -> assertThat(
                                context.getBean(Pipeline.class).stats().stages())
                        .extracting(StageStats::workers)
                        .containsExactly(4));
    }

    @Test
    void threadsAndBatchesFollowTheKeys() {
        ApplicationContextRunner runner = runner(
                        STAGES + "b.thread-factory=own", STAGES + "b.batch-size=1", STAGES + "a.ordered=false")
                .withBean("own", ThreadFactory.class, () -> new CustomizableThreadFactory("own-"));
        piping(
                        runner,
                        "bean",
                        queue -> Pipeline.from("numbers", queue)
                                .map("a", element -> Thread.currentThread().getName())
                                .sinkBatch(
                                        "b",
                                        names -> seen.add(
                                                names + Thread.currentThread().getName())))
                .run(context -> deliver(context, "orders", 1, 2));
        assertThat(seen).hasSize(2).containsOnly("[fastqueue-numbers-a-1]own-1");
    }

    @ParameterizedTest
    @CsvSource({
        "rate=0.001,         1000,  3, 0,     0, 3",
        "burst=2,            0.001, 1, 0,     0, 2",
        "rate-per-key=0.001, 0,     0, 1000,  2, 4",
        "burst-per-key=3,    0,     0, 0.001, 1, 6"
    })
    void aRateOrBurstKeyKeepsTheOtherHalfOfTheLimitInTheCode(
            String key, double rate, long burst, double ratePerKey, long burstPerKey, int passed) {
        piping(
                        runner(STAGES + "collect." + key, "fastqueue.shutdown-timeout=100ms"),
                        "bean",
                        queue -> Pipeline.from("numbers", queue)
                                .sink(
                                        "collect",
                                        seen::add,
                                        stage -> stage.key(number -> (int) number % 2)
                                                .rate(rate, burst)
                                                .ratePerKey(ratePerKey, burstPerKey)))
                .run(context -> {
                    push(context, "orders", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
                    await().until(() -> seen.size() >= passed);
                });
        assertThat(seen).hasSize(passed);
    }

    @Test
    void aStageLingersUntilItsBatchIsFull() {
        piping(
                        runner(STAGES + "save.linger=1h", STAGES + "save.batch-size=3"),
                        "bean",
                        queue -> Pipeline.from("numbers", queue)
                                .map("copy", number -> number)
                                .sinkBatch("save", seen::add))
                .run(context -> {
                    Pipeline pipeline = context.getBean(Pipeline.class);
                    for (int number = 1; number <= 3; number++) {
                        long pushed = number;
                        push(context, "orders", number);
                        await().until(() -> pipeline.stats().stages().get(0).out() == pushed);
                    }
                    await().until(() -> !seen.isEmpty());
                });
        assertThat(seen).containsExactly(List.of(1, 2, 3));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theEndpointMetersAndLogsShowTheTree(CapturedOutput output) {
        ApplicationContextRunner runner = runner(
                STAGES + "pager.rate=0.001",
                "fastqueue.shutdown-timeout=100ms",
                "management.endpoints.web.exposure.include=fastqueue");
        piping(
                        runner,
                        "bean",
                        queue -> Pipeline.from("numbers", queue)
                                .traceEvery(1)
                                .map("parse", number -> number)
                                .branch(side ->
                                        side.map("format", String::valueOf).sink("pager", text -> {}))
                                .sink("collect", seen::add))
                .run(context -> {
                    push(context, "orders", 1, 2, 3);
                    FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);
                    await().untilAsserted(() -> {
                        DocumentContext numbers = JsonPath.parse(endpoint.one("numbers"));
                        assertThat(numbers.<List<Map<String, Object>>>read("stages"))
                                .extracting("name", "after", "rate", "throttled", "in")
                                .containsExactly(
                                        tuple("parse", null, 0.0, false, 3L),
                                        tuple("format", "parse", 0.0, false, 3L),
                                        tuple("pager", "format", 0.001, true, 1L),
                                        tuple("collect", "parse", 0.0, false, 3L));
                        assertThat(numbers.<List<Map<String, Object>>>read("traces[*].stageMillis"))
                                .map(times -> List.copyOf(times.keySet()))
                                .containsExactly(List.of("parse", "format", "pager", "collect"));
                    });

                    MeterRegistry registry = new SimpleMeterRegistry();
                    context.getBean(QueueMetrics.class).bindTo(registry);
                    assertThat(registry.get("fastqueue.stage.after").gauges())
                            .map(gauge -> gauge.getId().getTag("after") + " -> "
                                    + gauge.getId().getTag("stage"))
                            .containsExactlyInAnyOrder("parse -> format", "format -> pager", "parse -> collect");
                    assertThat(List.of("fastqueue.stage.rate.limit", "fastqueue.stage.throttled"))
                            .map(name -> registry.get(name)
                                    .tag("stage", "pager")
                                    .gauge()
                                    .value())
                            .containsExactly(0.001, 1.0);
                });
        assertThat(output)
                .contains("pipeline 'numbers': parse -> [format -> pager (rate 0.001/s) | collect].")
                .contains("closed with 2 element(s) left {backlog=2}, by stage {pager=2}.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            number.stages.parse.workers=2               | no pipeline named 'number'     | [numbers]
            numbers.stages.prase.workers=2              | has no stage 'prase'           | [parse, only-even, collect]
            numbers.stages.parse.worker=2               | no key 'worker'                | Did you mean 'workers'?
            numbers.stages.parse.rate=fast              | 'fast' is not a valid rate     | such as 500
            numbers.stages.parse.burst=-1               | '-1' is not a valid burst      | such as 50
            numbers.stages.parse.linger=-1s             | '-1s' is not a valid linger    | such as 100ms
            numbers.stages.parse.rate-per-key=5         | rate-per-key needs a key       | numbers.stages.parse.rate instead
            numbers.stages.parse.burst-per-key=5        | burst-per-key needs a key      | stage.key(
            numbers.stages.parse.concurrency=2          | no key 'concurrency'           | workers, batch-size, linger, link-capacity, ordered, timeout, rate, burst, rate-per-key, burst-per-key, retry, dead-letter-overflow, recoverer, thread-factory.
            numbers.stages.parse.workers=0              | '0' is not a valid workers     | from 1
            numbers.stages.parse.link-capacity=9        | is the first stage             | capacity of the pipeline's queue
            numbers.stages.parse.thread-factory=missing | no ThreadFactory bean          | name of a
            """)
    void aBadKeyFailsTheStartUp(String property, String problem, String action) {
        assertThat(failure(numbers("fastqueue.pipelines." + property)))
                .contains(problem, action, "Property: fastqueue.pipelines.number");
    }

    @Test
    void aVariableForAnUnknownStageFailsTheStartUp() {
        String variable = "FASTQUEUE_PIPELINES_NUMBERS_STAGES_PRASE_WORKERS";
        assertThat(failure(numbers().withInitializer(variables(Map.of(variable, "2")))))
                .contains(variable, "[parse, only-even, collect]");
    }

    @Test
    void aQueueHasOneConsumerAndANameOnePipeline() {
        assertThat(failure(piping(listening(seen::add), "bean", this::numbers)))
                .contains("'orders' has both a listener and a pipeline", "bean 'bean'");
        assertThat(failure(piping(
                        numbers(),
                        "rival",
                        queue -> Pipeline.from("other", queue).sink("s", seen::add))))
                .contains("'orders' already has the pipeline 'numbers'", "bean 'rival'");
        assertThat(failure(piping(numbers(), "rival", queue -> numbers(new CQueue<>(8192)))))
                .contains("already a pipeline named 'numbers'", "bean 'rival'");
    }

    @Test
    void aPipelineThatFeedsAListenerIsDrainedWithIt() {
        IQueue<Object> own = QueueBuilder.named("own").build();
        List<Integer> elements = IntStream.range(0, 5000).boxed().toList();
        piping(
                        recording(listening(seen::add)),
                        "bean",
                        orders -> Pipeline.from("feed", own).sink("s", orders::push))
                .run(context -> own.tryPushBulk(elements));
        assertThat(seen).isEqualTo(elements);
        assertThat(own.isClosed()).isTrue();
        assertThat(events).isEmpty();
    }

    @Test
    void aPipelineOnAQueueWithoutCapacityIsLeftOutWithItsKeysAndTheQueueIsAskedOnce() {
        IQueue<?> mock = Mockito.mock(IQueue.class);
        numbers(STAGES + "parse.workers=4", "management.endpoints.web.exposure.include=fastqueue")
                .withBean("orders", IQueue.class, () -> mock, definition -> definition.setDestroyMethodName(""))
                .run(context -> assertThat(
                                context.getBean(FastqueueEndpoint.class).all())
                        .isEqualTo(Map.of("queues", Map.of(), "pipelines", Map.of())));

        Mockito.verify(mock).capacity();
        Mockito.verifyNoMoreInteractions(mock);
    }

    @Test
    void whatIsLeftIsHandedOver() {
        numbers().run(context -> {
            deliver(context, "orders", "bad");
            context.getBean(Pipeline.class).pause();
            push(context, "orders", "2");
        });
        assertThat(events).singleElement().satisfies(event -> {
            assertThat(event.queue()).isEqualTo("orders");
            assertThat(event.leftovers())
                    .extracting(Leftover::kind, Leftover::stage)
                    .containsExactly(tuple(Leftover.Kind.BACKLOG, "parse"), tuple(Leftover.Kind.DEAD_LETTER, "parse"));
        });
    }
}
