package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineBuilder;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Transform;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;

@Tag("long")
class KafkaPipelineTest extends KafkaFixture {

    private ApplicationContextRunner piping(Function<PipelineBuilder<Integer>, Pipeline> stages) throws Exception {
        createTopic(1);
        return consuming(
                Pipeline.class,
                queue -> stages.apply(Pipeline.from("shipping", queue)
                        .traceEvery(2)
                        .map("id", KafkaPipelineTest::idOf, stage -> stage.workers(2))));
    }

    private <C> ApplicationContextRunner consuming(Class<C> type, Function<IQueue<Object>, C> consumer) {
        return application()
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(type, () -> consumer.apply(orders(context))));
    }

    private static int idOf(Object order) {
        return ((Order) order).id();
    }

    private static void failOn(int bad, int id) throws IOException {
        if (id == bad) {
            throw new IOException("No stock");
        }
    }

    private void sink(int id) throws Exception {
        stallingOn(31).handle(id);
        seen.add(id);
    }

    @Test
    void aRecordIsCommittedWhenTheSinkOrAFilterHasFinishedWithIt() throws Exception {
        piping(ids -> ids.filter("odd", id -> id % 2 == 1).sink("sink", this::sink))
                .run(context -> {
                    push(context, 0, 100);
                    assertCommitStopsAt(31);

                    gate.countDown();
                    assertCommitStopsAt(100);
                });
    }

    @Test
    void aRecordWithSeveralResultsWaitsForTheLast() throws Exception {
        piping(ids -> ids.flatMap("digits", id -> ids(10 * id, 10 * id + id % 4))
                        .flatMap("twice", id -> List.of(id, id))
                        .sink("sink", this::sink, stage -> stage.workers(4).batchSize(1)))
                .run(context -> {
                    push(context, 0, 6);
                    eventually().until(() -> seen.contains(50));
                    assertCommitStopsAt(3);

                    gate.countDown();
                    assertCommitStopsAt(6);
                });
    }

    @Test
    void noRecordOfABatchIsCommittedWhileAnyOfItsResultsIsOpen() throws Exception {
        piping(ids -> ids.mapBatch("reverse", batch -> {
                            Collections.reverse(batch);
                            return batch;
                        })
                        .sink("sink", this::sink, stage -> stage.workers(2).batchSize(1)))
                .run(context -> {
                    push(context, 31, 100);
                    eventually().until(() -> seen.size() == 68);
                    assertCommitStopsAt(0);

                    gate.countDown();
                    assertCommitStopsAt(69);
                });
    }

    @Test
    void aFailureInALaterStageSendsTheOriginalRecordToTheDeadLetterTopicOnce() throws Exception {
        piping(ids -> ids.flatMap("twice", id -> List.of(id, id)).sink("sink", id -> failOn(2, id)))
                .run(context -> {
                    push(context, 0, 5);
                    awaitIdle(context);
                });

        assertThat(committed()).isEqualTo(5);
        assertThat(read(topic + "-dlt"))
                .extracting(
                        record -> text(record.value()),
                        record -> text(
                                record.headers().lastHeader("fastqueue_stage").value()))
                .containsExactly(tuple(json(2), "sink"));
    }

    @Test
    void aRecordIsCommittedOnlyWhenEveryLineHasFinishedWithIt() throws Exception {
        Queue<Integer> main = new ConcurrentLinkedQueue<>();
        piping(ids -> ids.branch(side -> side.filter("odd", id -> id % 2 == 1)
                                .branch(nested -> nested.sink("stalling", this::sink))
                                .sink("side", id -> {}))
                        .sink("main", main::add))
                .run(context -> {
                    push(context, 0, 100);
                    eventually().until(() -> main.size() == 100);
                    assertCommitStopsAt(31);

                    gate.countDown();
                    assertCommitStopsAt(100);
                });
    }

    @Test
    void aFailureInOneLineIsADeadLetterOfThatStageAndSparesTheOthers() throws Exception {
        piping(ids -> ids.branch(side -> side.sink("side", id -> failOn(2, id))).sink("main", seen::add))
                .run(context -> {
                    push(context, 0, 5);
                    awaitIdle(context);
                });

        assertThat(seen).containsExactlyElementsOf(ids(0, 5));
        assertThat(committed()).isEqualTo(5);
        assertThat(read(topic + "-dlt"))
                .extracting(
                        record -> text(record.value()),
                        record -> text(
                                record.headers().lastHeader("fastqueue_stage").value()))
                .containsExactly(tuple(json(2), "side"));
    }

    @Test
    void aFailedResultThatIsOneOfABatchsInputsMakesOnlyItsOwnRecordADeadLetter() throws Exception {
        assertThat(deadLettersAfter(batch -> {
                    Collections.reverse(batch);
                    return batch;
                }))
                .containsExactly(json(1));
    }

    @Test
    void aFailedResultThatIsANewObjectMakesOnlyItsRecordADeadLetter() throws Exception {
        assertThat(deadLettersAfter(batch -> batch.stream()
                        .<Object>map(order -> new Order(idOf(order)))
                        .toList()))
                .containsExactly(json(1));
    }

    /** Sends ten orders through a function in two batches, to a sink that fails for the order 1. */
    private List<String> deadLettersAfter(Transform<List<Object>, List<Object>> function) throws Exception {
        createTopic(1);
        consuming(
                        Pipeline.class,
                        queue -> Pipeline.from("shipping", queue)
                                .mapBatch(
                                        "batch",
                                        function,
                                        stage -> stage.batchSize(5).linger(Duration.ofHours(1)))
                                .sink("sink", order -> failOn(1, idOf(order))))
                .run(context -> {
                    push(context, 0, 10);
                    awaitIdle(context);
                });
        assertThat(committed()).isEqualTo(10);
        return values(topic + "-dlt");
    }

    @Test
    void theKeyOfTheFirstStageIsTheRecordsKey() throws Exception {
        assertThat(recordKeysOf(consuming(Pipeline.class, KafkaPipelineTest::byParity)))
                .containsExactly("0", "1", "0");
    }

    @Test
    void theKeyOfAListenerBeanIsTheRecordsKey() throws Exception {
        assertThat(recordKeysOf(consuming(
                        Listener.class,
                        queue ->
                                Listener.on(queue).key(order -> idOf(order) % 2).handle(order -> {}))))
                .containsExactly("0", "1", "0");
    }

    @Test
    void theQueuesOwnKeyWinsOverThatOfTheFirstStage() throws Exception {
        assertThat(recordKeysOf(consuming(Pipeline.class, KafkaPipelineTest::byParity)
                        .withPropertyValues(KEYS + "kafka.key=id")))
                .containsExactly("0", "1", "2");
    }

    @Test
    void aStagesKeyThatComesAfterADurablePushFailsTheStart() {
        assertThat(Contexts.failure(
                        consuming(Pipeline.class, KafkaPipelineTest::byParity).withBean(KafkaListenerTest.Eager.class)))
                .contains("began to send", "Pipeline: 'shipping'", KEYS + "key");
    }

    private static Pipeline byParity(IQueue<Object> queue) {
        return Pipeline.from("shipping", queue).sink("sink", order -> {}, stage -> stage.key(order -> idOf(order) % 2));
    }

    private List<String> recordKeysOf(ApplicationContextRunner application) throws Exception {
        createTopic(1);
        application.run(context -> push(context, 0, 3));
        return read(topic).stream().map(record -> text(record.key())).toList();
    }

    @Test
    void whatAShutdownFindsInTheStagesStaysInTheTopic() throws Exception {
        piping(ids -> ids.sinkBatch("sink", batch -> {
                    seen.addAll(batch);
                    gate.await();
                }))
                .withPropertyValues("fastqueue.shutdown-timeout=100ms")
                .run(context -> {
                    push(context, 0, 100);
                    eventually().until(() -> !seen.isEmpty());
                });

        assertThat(committed()).isZero();
        assertThat(leftovers).isEmpty();
    }
}
