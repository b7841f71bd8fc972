package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.worker.Handler;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
@Tag("long")
class DiskOperationsTest {

    private static final Handler<Object> FAILING = element -> {
        throw new IllegalStateException("down");
    };

    private final List<Object> handled = new CopyOnWriteArrayList<>();

    @TempDir
    Path directory;

    private ApplicationContextRunner onDisk(Handler<Object> handler, String... keys) {
        ApplicationContextRunner runner = listening(
                handler,
                "management.endpoints.web.exposure.include=fastqueue",
                "fastqueue.queues.orders.implementation=disk",
                "fastqueue.queues.orders.type=java.lang.String",
                "fastqueue.queues.orders.disk.directory=" + directory);
        for (String key : keys) {
            runner = runner.withPropertyValues("fastqueue.queues.orders." + key);
        }
        return runner;
    }

    private static Object field(ApplicationContext context, String path) {
        return JsonPath.read(context.getBean(FastqueueEndpoint.class).one("orders"), path);
    }

    private static Map<String, Object> act(ApplicationContext context, String action, String ids) {
        return context.getBean(JmxOperations.class)
                .change("orders", null, null, null, action, ids, null, null, null)
                .getBody();
    }

    private static Health health(ApplicationContext context) {
        return context.getBean(HealthIndicator.class).health();
    }

    @Test
    void theLogTheEndpointAndTheHealthShowIt(CapturedOutput output) {
        onDisk(handled::add).run(context -> {
            deliver(context, "orders", "a");

            assertThat(output).contains("Queue 'orders' is ready: disk, capacity");
            assertThat(field(context, "disk.folder"))
                    .isEqualTo(directory.resolve("orders").toRealPath().toString());
            assertThat((Long) field(context, "disk.fileBytes")).isPositive();
            assertThat(health(context).getStatus()).isEqualTo(Status.UP);
            assertThat(JsonPath.<Long>read(health(context).getDetails(), "queues.orders.disk.damaged"))
                    .isZero();
        });
    }

    @Test
    void aHandlerThatPushesToItsOwnFullQueueIsRefusedAtOnceThoughAContextTravels() {
        CompletableFuture<IQueue<Object>> orders = new CompletableFuture<>();
        CompletableFuture<Boolean> accepted = new CompletableFuture<>();
        Handler<Object> handler = element -> {
            if (element.equals("first")) {
                orders.get().tryPushBulk(Collections.nCopies(IQueue.MIN_CAPACITY, "filler"));
                accepted.complete(orders.get().push("too many"));
            }
        };
        onDisk(handler, "propagate-context=true", "overflow=block", "capacity=" + IQueue.MIN_CAPACITY)
                .run(context -> {
                    orders.complete(queue(context, "orders"));
                    push(context, "orders", "first");

                    assertThat(accepted).succeedsWithin(Duration.ofSeconds(20)).isEqualTo(false);
                });
    }

    @Test
    void theEndpointSetsAFirstByteBudgetAndTheFilesBoundFollows() {
        onDisk(handled::add, "type=" + Contexts.ORDER).run(context -> {
            context.getBean(JmxOperations.class).change("orders", null, null, "10GB", null, null, null, null, null);

            assertThat(field(context, "disk.maxFileBytes")).isEqualTo(20L << 30);
        });
    }

    @Test
    void aBacklogThatIsFoundHasItsAgeAndIsNoBurstOfPushes() {
        onDisk(handled::add, "listener.auto-startup=false").run(context -> {
            push(context, "orders", "a", "b", "c");
            await().atMost(LONG).until(() -> (Double) field(context, "oldestAgeMillis") > 1500);
        });

        onDisk(handled::add, "listener.auto-startup=false").run(context -> {
            assertThat((Double) field(context, "oldestAgeMillis")).isGreaterThan(900);
            MeterRegistry meters = new SimpleMeterRegistry();
            context.getBean(QueueMetrics.class).bindTo(meters);
            assertThat(meters.get("fastqueue.pushed").functionCounter().count()).isZero();

            await().atMost(LONG).until(() -> {
                queue(context, "orders").tryPop();
                return (Double) field(context, "poppedPerSecond") > 0;
            });
            assertThat(field(context, "pushedPerSecond")).isEqualTo(0.0);
            assertThat(field(context, "waitMillis.p99")).isEqualTo(0.0);

            push(context, "orders", "d");
            assertThat(meters.get("fastqueue.pushed").functionCounter().count()).isOne();
        });
    }

    @Test
    void theLettersOfAnEarlierRunBlockAndAreDiscardedAndReplayedThroughTheEndpoint() {
        onDisk(FAILING).run(context -> deliver(context, "orders", "a", "b", "c"));

        onDisk(handled::add, "listener.max-dead-letters=3").run(context -> {
            assertThat(field(context, "listener.deadLetters")).isEqualTo(3);
            assertThat(health(context).getStatus()).isEqualTo(Status.DOWN);

            long id =
                    listeners(context).of("orders").deadLetters().list().get(1).id();
            assertThat(act(context, "discard", "" + id)).containsEntry("discarded", 1);
            assertThat(act(context, "replay", null)).containsEntry("replayed", 2);
            assertThat(listeners(context).awaitIdle(LONG)).isTrue();
            assertThat(handled).containsExactly("a", "c");
            assertThat(health(context).getStatus()).isEqualTo(Status.UP);
        });

        onDisk(handled::add)
                .run(context ->
                        assertThat(field(context, "listener.deadLetters")).isEqualTo(0));
    }

    @Test
    void withNoPlaceForAFileItRefusesAndIsDownUntilThereIsOne(CapturedOutput output) {
        Path folder = directory.resolve("orders");
        String large = "x".repeat(3 << 20);
        onDisk(handled::add, "listener.auto-startup=false").run(context -> {
            push(context, "orders", large);
            Path aside = Files.move(folder, directory.resolve("aside"));
            Files.createFile(folder);

            assertThat(queue(context, "orders").push(large)).isFalse();
            assertThat(field(context, "rejected.storage")).isEqualTo(1L);
            assertThat((String) field(context, "disk.trouble")).isNotEmpty();
            assertThat(field(context, "troubles[0].cause"))
                    .isEqualTo("Queue 'orders' has no space for another file in " + folder + ".");
            assertThat(health(context).getStatus()).isEqualTo(Status.DOWN);
            await().atMost(LONG).until(() -> output.getAll().contains("refused 1 element(s) (storage). Free some"));

            Files.delete(folder);
            Files.move(aside, folder);
            await().atMost(LONG).until(() -> queue(context, "orders").push(large));
            await().atMost(LONG).until(() -> health(context).getStatus().equals(Status.UP));
        });
    }

    @Test
    void deadLettersHaveTheirMeterWithoutAConsumer() {
        onDisk(FAILING).run(context -> deliver(context, "orders", "a", "b"));

        Contexts.runner(
                        "fastqueue.queues.orders.implementation=disk",
                        "fastqueue.queues.orders.type=java.lang.String",
                        "fastqueue.queues.orders.disk.directory=" + directory)
                .run(context -> {
                    MeterRegistry registry = new SimpleMeterRegistry();
                    context.getBean(QueueMetrics.class).bindTo(registry);
                    assertThat(registry.get("fastqueue.listener.dead.letters")
                                    .tag("name", "orders")
                                    .gauge()
                                    .value())
                            .isEqualTo(2);
                });
    }

    @Test
    void aReplayLowersNoCounter() {
        onDisk(FAILING).run(context -> {
            deliver(context, "orders", "a", "b");
            act(context, "pause", null);
            act(context, "replay", null);

            assertThat(stats(context, "orders").size()).isEqualTo(2);
            assertThat(stats(context, "orders").popped()).isEqualTo(2);
        });
    }

    @Test
    void droppedLettersAreTotalledOnceAtTheClose(CapturedOutput output) {
        onDisk(FAILING, "listener.max-dead-letters=1", "listener.dead-letter-overflow=drop-oldest")
                .run(context -> deliver(context, "orders", "a", "b", "c"));

        assertThat(output).containsOnlyOnce("dead letter(s) in all.").contains("lost 2 dead letter(s) in all.");
    }

    @Test
    void aPausedContextKeepsItsBacklogForTheRestart() {
        onDisk(handled::add).run(context -> {
            deliver(context, "orders", "a");
            context.pause();
            push(context, "orders", "b");
            assertThat(queue(context, "orders").size()).isOne();

            context.restart();
            assertThat(listeners(context).awaitIdle(LONG)).isTrue();
            assertThat(handled).containsExactly("a", "b");
        });
    }
}
