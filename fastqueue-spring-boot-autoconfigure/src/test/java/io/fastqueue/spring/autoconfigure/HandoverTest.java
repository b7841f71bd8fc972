package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.ShutdownTest.AtPhase;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.internal.CloseDeadline;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Leftover;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.EventListener;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.annotation.Order;

/** The hand-over keeps its promise when handlers, event listeners and other beans misbehave. */
@ExtendWith(OutputCaptureExtension.class)
@Timeout(value = 2, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("long")
class HandoverTest {

    private static final String FOR_EVER = "fastqueue.shutdown-timeout=1h";

    private final List<String> calls = new CopyOnWriteArrayList<>();
    private final AtomicLong clock = new AtomicLong();

    record Savers(Handler<LeftoverEvent> first, Handler<LeftoverEvent> second) {
        @EventListener
        @Order(2)
        void late(LeftoverEvent event) throws Exception {
            second.handle(event);
        }

        @EventListener(condition = "#event.queue != 'private'")
        @Order(1)
        void early(LeftoverEvent event) throws Exception {
            first.handle(event);
        }
    }

    private static ApplicationContextRunner saving(
            ApplicationContextRunner runner, Handler<LeftoverEvent> first, Handler<LeftoverEvent> second) {
        return runner.withBean(Savers.class, () -> new Savers(first, second));
    }

    private ApplicationContextRunner saving(ApplicationContextRunner runner) {
        return saving(
                runner,
                event -> {},
                event -> event.leftovers().forEach(left -> calls.add(left.element() + " " + left.kind())));
    }

    private Handler<LeftoverEvent> noting(String listener) {
        return event -> calls.add(listener + " " + event.queue());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHandlerThatClosesTheContextHasAllSavedThroughAFileChannel(boolean interrupted, @TempDir Path directory)
            throws IOException {
        Path file = directory.resolve("saved");
        CompletableFuture<ConfigurableApplicationContext> running = new CompletableFuture<>();
        CountDownLatch closed = new CountDownLatch(1);
        Handler<Object> closing = element -> {
            running.get().close();
            closed.countDown();
        };
        Handler<LeftoverEvent> save = event -> {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                for (Integer element : event.elements(Integer.class)) {
                    channel.write(ByteBuffer.wrap((element + "\n").getBytes(UTF_8)));
                }
            }
        };

        Runnable earlierPhase = () -> {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        };

        saving(listening(closing, FOR_EVER), save, event -> {})
                .withBean(AtPhase.class, () -> new AtPhase(Integer.MAX_VALUE, earlierPhase))
                .run(context -> {
                    push(context, "orders", IntStream.range(0, 1005).boxed().toArray());
                    running.complete(context.getSourceApplicationContext());
                    assertThat(closed.await(60, TimeUnit.SECONDS)).isTrue();
                });

        assertThat(Files.readAllLines(file))
                .isEqualTo(IntStream.range(0, 1005).mapToObj(String::valueOf).toList());
    }

    @Test
    void aHandlerThatSwallowsTheInterruptLeavesItsElementOver() {
        CountDownLatch stuck = new CountDownLatch(1);
        Handler<Object> swallowing = element -> {
            try {
                stuck.countDown();
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        };
        saving(listening(swallowing, "fastqueue.shutdown-timeout=100ms")).run(context -> {
            push(context, "orders", 1);
            stuck.await();
        });
        assertThat(calls).containsExactly("1 INTERRUPTED");
    }

    @Test
    void listenersRunOneAtATimeInOrderUnderTheirConditionsAndThoseOfAParentLast() {
        saving(new ApplicationContextRunner(), noting("parent"), event -> {})
                .run(parent -> saving(
                                runner("fastqueue.queues.orders=", "fastqueue.queues.private="),
                                noting("first"),
                                noting("second"))
                        .withParent(parent)
                        .run(context -> {
                            push(context, "orders", 1);
                            push(context, "private", 2);
                        }));
        assertThat(calls).containsExactly("first orders", "second orders", "parent orders", "second private");
    }

    @Test
    void aListenerThatThrowsIsLoggedAndCostsTheSecondNothing(CapturedOutput output) {
        Handler<LeftoverEvent> throwing = event -> {
            throw new IOException("The disk is full");
        };
        saving(runner("fastqueue.queues.a=", "fastqueue.queues.b="), throwing, noting("second"))
                .run(context -> {
                    push(context, "a", "secret");
                    push(context, "b", "secret");
                });
        assertThat(calls).containsExactly("second a", "second b");
        assertThat(output)
                .contains("queue 'a' may not have been saved", "The disk is full")
                .doesNotContain("secret");
    }

    @Test
    void aListenerThatHangsKeepsNeitherTheSecondNorAnotherQueueWaitingAndIsStillWaitedFor() {
        Thread closer = Thread.currentThread();
        Handler<LeftoverEvent> hanging = event -> {
            if (event.queue().equals("a")) {
                await().atMost(LONG)
                        .until(() -> calls.contains("second b") && closer.getState() == Thread.State.TIMED_WAITING);
            }
            noting("first").handle(event);
        };
        saving(runner("fastqueue.queues.a=", "fastqueue.queues.b="), hanging, noting("second"))
                .withBean(AtPhase.class, () -> new AtPhase(0, () -> calls.add("resource stopped")))
                .run(context -> {
                    push(context, "a", 1);
                    push(context, "b", 2);
                });
        assertThat(calls).containsExactly("second a", "first b", "second b", "first a", "resource stopped");
    }

    @Test
    void anEventIsUnmodifiableAndChecksTheTypeOfAllItsElementsAtOnce() {
        List<LeftoverEvent> events = new CopyOnWriteArrayList<>();
        saving(runner("fastqueue.queues.orders="), events::add, event -> {})
                .run(context -> push(context, "orders", 1, "two"));
        List<Leftover<?>> mine = new ArrayList<>(events.get(0).leftovers());
        LeftoverEvent copy = new LeftoverEvent("orders", mine);
        mine.clear();

        assertThat(copy).isEqualTo(events.get(0));
        assertThat(events.get(0).leftovers()).isUnmodifiable();
        assertThat(events.get(0).elements(Object.class)).containsExactly(1, "two");
        assertThatThrownBy(() -> copy.elements(Integer.class)).isInstanceOf(ClassCastException.class);
    }

    @Test
    void aChildThatClosesWhileProducersPushLeavesTheParentsQueueAlone() {
        runner("fastqueue.queues.shared.rate=0.001").run(parent -> {
            IQueue<Object> shared = queue(parent, "shared");
            AtomicInteger pushed = new AtomicInteger();
            CountDownLatch closed = new CountDownLatch(1);
            Thread producer = new Thread(() -> {
                while (closed.getCount() > 0) {
                    if (shared.tryPush(pushed.get())) {
                        pushed.incrementAndGet();
                    }
                }
            });
            Pipeline pipeline = Pipeline.from("child", shared).sink("note", element -> calls.add("handled " + element));

            try {
                saving(runner(FOR_EVER))
                        .withParent(parent)
                        .withBean(Pipeline.class, () -> pipeline)
                        .run(child -> {
                            producer.start();
                            await().atMost(LONG).until(() -> !calls.isEmpty() && pushed.get() > 1);
                        });
            } finally {
                closed.countDown();
            }
            producer.join();

            assertThat(calls).containsExactly("handled 0");
            assertThat(shared.stats().pushed()).isEqualTo(pushed.get());
            shared.setRateLimit(0, 0);
            assertThat(shared.tryPopBulk(pushed.get()))
                    .isEqualTo(IntStream.range(1, pushed.get()).boxed().toList());
        });
    }

    /** Has a backlog that never drains, a timeout of an hour on the fake clock, and a phase that stops before ours. */
    private void closeAfter(Runnable webServer) {
        saving(listening(element -> {}, FOR_EVER, "fastqueue.queues.orders.rate=0.001"))
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                "fake",
                                CloseDeadline.class,
                                () -> new CloseDeadline(Duration.ofHours(1), context, clock::get),
                                definition -> definition.setPrimary(true)))
                .withBean(AtPhase.class, () -> new AtPhase(Integer.MAX_VALUE, webServer))
                .run(context -> {
                    Contexts.deliver(context, "orders", 1);
                    push(context, "orders", 2);
                });
    }

    @Test
    void theTimeoutCountsFromTheStartOfTheClose() {
        closeAfter(() -> clock.addAndGet(Duration.ofHours(1).minusMillis(1).toNanos()));

        assertThat(calls).containsExactly("2 BACKLOG");
    }

    @Test
    void anEarlierPhaseThatOutlastsTheTimeoutDoesNotDelayTheHandover(CapturedOutput output) {
        closeAfter(() -> {
            clock.addAndGet(Duration.ofHours(1).toNanos());
            await().atMost(LONG).until(() -> !calls.isEmpty());
            calls.add("web server stopped");
        });

        assertThat(calls).containsExactly("2 BACKLOG", "web server stopped");
        assertThat(output).contains("another bean is still stopping");
    }
}
