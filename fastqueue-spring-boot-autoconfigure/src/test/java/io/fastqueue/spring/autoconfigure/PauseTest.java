package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.EventListener;

/** The timeout is an hour, so a pause that waited for a backlog would outlast any test. */
class PauseTest {

    private static final String AN_HOUR = "fastqueue.shutdown-timeout=1h";
    private static final Object[] BACKLOG = IntStream.range(0, 100).boxed().toArray();

    private final List<Object> handled = new CopyOnWriteArrayList<>();

    private static void pause(ConfigurableApplicationContext context) {
        assertThat(CompletableFuture.runAsync(context::pause)).succeedsWithin(Contexts.LONG);
    }

    @Test
    void aPauseLeavesTheBacklogForTheRestart() {
        Contexts.listening(handled::add, AN_HOUR, "fastqueue.queues.orders.rate=1")
                .run(context -> {
                    Contexts.push(context, "orders", BACKLOG);

                    pause(context);

                    assertThat(Contexts.listeners(context).of("orders").state()).isEqualTo(QueueConsumer.State.STOPPED);
                    assertThat(Contexts.queue(context, "orders").size()).isPositive();
                    Contexts.queue(context, "orders").setRate(0);
                    context.restart();
                    Contexts.deliver(context, "orders");
                    assertThat(handled).containsExactly(BACKLOG);
                });
    }

    @Test
    void aCallInProgressFinishesUninterrupted() {
        CountDownLatch entered = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        Handler<Object> slow = element -> {
            entered.countDown();
            release.await();
            handled.add(element);
        };
        Contexts.listening(slow, AN_HOUR).run(context -> {
            Contexts.push(context, "orders", BACKLOG);
            entered.await();

            CompletableFuture<Void> pause = CompletableFuture.runAsync(context::pause);
            Listener<Object> listener = Contexts.listeners(context).of("orders");
            await().atMost(Contexts.LONG).until(() -> listener.state() == QueueConsumer.State.STOPPED);
            assertThat(pause).isNotDone();
            release.countDown();

            assertThat(pause).succeedsWithin(Contexts.LONG);
            assertThat(handled).startsWith(0);
            context.restart();
            Contexts.deliver(context, "orders");
            assertThat(handled).containsExactly(BACKLOG);
        });
    }

    @Test
    void aPauseDoesNotWaitForARetryAndACloseThenHandsEverythingOver() {
        CountDownLatch failed = new CountDownLatch(1);
        Handler<Object> failing = element -> {
            failed.countDown();
            throw new IllegalStateException("down");
        };
        Contexts.listening(
                        failing,
                        AN_HOUR,
                        "fastqueue.queues.orders.listener.retry.max-attempts=2",
                        "fastqueue.queues.orders.listener.retry.backoff=1h")
                .withBean(Saver.class, () -> new Saver(handled))
                .run(context -> {
                    Contexts.push(context, "orders", BACKLOG);
                    failed.await();
                    pause(context);
                });

        assertThat(handled).containsExactly(BACKLOG);
    }

    record Saver(List<Object> saved) {
        @EventListener
        void save(LeftoverEvent event) {
            saved.addAll(event.elements(Object.class));
        }
    }

    @Test
    void aRestartKeepsWhatTheUserHasStartedAndPaused() {
        Contexts.listening(handled::add, "fastqueue.queues.orders.listener.auto-startup=false")
                .run(context -> {
                    Listener<Object> listener = Contexts.listeners(context).of("orders");
                    context.restart();
                    assertThat(listener.state()).isEqualTo(QueueConsumer.State.STOPPED);

                    listener.start();
                    listener.pause();
                    pause(context);
                    context.restart();
                    assertThat(listener.state()).isEqualTo(QueueConsumer.State.PAUSED);
                });
    }
}
