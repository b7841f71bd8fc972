package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.batching;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.StdQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.ListenerStats;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** The properties of a queue reach its listener. */
@ExtendWith(OutputCaptureExtension.class)
class ListenerTest {

    private static final String KEYS = "fastqueue.queues.orders.listener.";
    private static final ThreadLocal<String> INHERITABLE = new InheritableThreadLocal<>();

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    @Test
    void oneWorkerKeepsTheOrderOnAThreadNamedAfterTheQueue() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Object[] elements = IntStream.range(0, 1000).boxed().toArray();
        listening(element -> {
                    threads.add(Thread.currentThread());
                    seen.add(element);
                })
                .run(context -> deliver(context, "orders", elements));

        assertThat(seen).containsExactly(elements);
        assertThat(threads).singleElement().satisfies(thread -> {
            assertThat(thread.getName()).isEqualTo("fastqueue-orders-1");
            assertThat(thread.isDaemon()).isFalse();
            assertThat(thread.isAlive()).isFalse();
        });
    }

    @Test
    void eightJobsRunAtOnceOnEightWorkers() {
        CyclicBarrier all = new CyclicBarrier(8);
        listening(element -> seen.add(all.await(60, TimeUnit.SECONDS)), KEYS + "concurrency=8")
                .run(context -> deliver(context, "orders", 1, 2, 3, 4, 5, 6, 7, 8));
        assertThat(seen).hasSize(8);
    }

    @Test
    void aBatchLingersUntilItIsFullOrTheContextCloses() {
        batching(seen::add, KEYS + "batch-size=3", KEYS + "linger=1h").run(context -> {
            List.of(1, 2, 3, 4).forEach(queue(context, "orders")::push);
            await().atMost(LONG).until(() -> !seen.isEmpty());
            assertThat(listeners(context).awaitIdle("orders", Duration.ofMillis(50)))
                    .isFalse();
            assertThat(seen).containsExactly(List.of(1, 2, 3));
        });
        assertThat(seen).containsExactly(List.of(1, 2, 3), List.of(4));
    }

    @ParameterizedTest
    @ValueSource(classes = {IOException.class, AssertionError.class, Throwable.class})
    void whatAHandlerThrowsIsRetriedThenKeptUnwrappedAndCanBeReplayed(Class<?> kind) throws Exception {
        Throwable error = (Throwable) kind.getConstructor().newInstance();
        Fragile fragile = new Fragile(error, seen);
        runner(KEYS + "retry.max-attempts=2", KEYS + "retry.backoff=1ms")
                .withBean(Fragile.class, () -> fragile)
                .run(context -> {
                    deliver(context, "orders", "first", "secret", "third");
                    assertThat(seen).containsExactly("first", "secret", "secret", "third");
                    DeadLetters<String> dead =
                            listeners(context).<String>of("orders").deadLetters();
                    assertThat(dead.list())
                            .extracting(DeadLetter::element, DeadLetter::error, DeadLetter::attempts)
                            .containsExactly(tuple("secret", error, 2));

                    assertThat(dead.replay()).isOne();
                    deliver(context, "orders");
                    assertThat(seen).hasSize(5).endsWith("secret");
                    assertThat(dead.size()).isZero();
                });
    }

    record Fragile(Throwable error, List<Object> seen) {
        @SuppressWarnings("UnusedMethod") // A private method can be a listener too.
        @QueueListener("${which:orders}")
        private void on(String element) throws Throwable {
            seen.add(element);
            if (element.equals("secret") && seen.size() < 4) {
                throw error;
            }
        }
    }

    @Test
    void aFailedBatchIsKeptWhole() {
        batching(batch -> {
                    batch.clear();
                    throw new IOException();
                })
                .run(context -> {
                    deliver(context, "orders", 1, 2, 3);
                    assertThat(listeners(context).of("orders").deadLetters().drain())
                            .map(DeadLetter::element)
                            .containsExactly(1, 2, 3);
                });
    }

    @Test
    void aPausedListenerLeavesElementsInTheQueue() {
        listening(seen::add).run(context -> {
            listeners(context).of("orders").pause();
            push(context, "orders", 1);
            assertThat(listeners(context).awaitIdle(Duration.ofMillis(50))).isFalse();
            assertThat(seen).isEmpty();

            listeners(context).of("orders").resume();
            deliver(context, "orders");
            assertThat(seen).containsExactly(1);
        });
    }

    @Test
    void aThreadFactoryCanBeSupplied() {
        listening(element -> seen.add(Thread.currentThread().getName()), KEYS + "thread-factory=mine")
                .withBean("mine", ThreadFactory.class, () -> task -> new Thread(task, "own thread"))
                .run(context -> deliver(context, "orders", 1));
        assertThat(seen).containsExactly("own thread");
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing", "environment"})
    void aBadThreadFactoryIsReported(String bean) {
        assertThat(failure(listening(seen::add, "fastqueue.defaults.listener.thread-factory=" + bean)))
                .contains(
                        "Property: fastqueue.defaults.listener.thread-factory", "no ThreadFactory bean named '" + bean);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void threadsAreVirtualWhereAskedAndPossibleAndHaveTheApplicationsLoader(boolean virtual) {
        ClassLoader loader = new FilteredClassLoader("nothing");
        listening(
                        element -> {
                            Thread thread = Thread.currentThread();
                            seen.add(thread.toString().startsWith("VirtualThread"));
                            seen.add(thread.getName().replaceAll("\\d", ""));
                            seen.add(thread.getContextClassLoader());
                        },
                        "spring.threads.virtual.enabled=" + virtual)
                .withClassLoader(loader)
                .run(context -> deliver(context, "orders", 1));
        assertThat(seen).containsExactly(virtual && Runtime.version().feature() >= 21, "fastqueue-orders-", loader);
    }

    @Configuration(proxyBeanMethods = false)
    static class OwnQueues {
        @Bean
        IQueue<String> auditEvents() {
            return new CQueue<>(8192);
        }

        @Bean
        @Lazy
        IQueue<String> mail() {
            return new StdQueue<>(8192);
        }

        @QueueListener("audit-events")
        void audit(String line) {}

        @QueueListener("mail")
        void send(String line) {}
    }

    @Test
    void aUsersOwnQueueGetsTheEntryOfItsNameOrElseTheDefaults() {
        runner("fastqueue.defaults.listener.concurrency=2", "fastqueue.queues.audit-events.listener.concurrency=3")
                .withUserConfiguration(OwnQueues.class)
                .run(context -> {
                    deliver(context, "audit-events", "a");
                    deliver(context, "mail", "b", "c");
                    assertThat(Stream.of("audit-events", "auditEvents", "mail")
                                    .map(name -> listeners(context).of(name).stats()))
                            .extracting(ListenerStats::concurrency, ListenerStats::handled)
                            .containsExactly(tuple(3, 1L), tuple(3, 1L), tuple(2, 2L));
                    assertThatIllegalArgumentException()
                            .isThrownBy(() -> listeners(context).of("male"))
                            .withMessageContainingAll("'male'", "[audit-events, mail]");
                });
    }

    @Test
    void theListenerOfAMockIsLeftOut(CapturedOutput output) {
        IQueue<?> mock = Mockito.mock(IQueue.class);
        listening(seen::add)
                .withBean("orders", IQueue.class, () -> mock, definition -> definition.setDestroyMethodName(""))
                .run(context -> assertThat(listeners(context).all()).isEmpty());
        assertThat(output).contains("Leaving out the listener", "Single.on", "'orders' is a mock");
        Mockito.verify(mock, Mockito.never()).tryPop();
    }

    record Hasty(QueueListeners listeners) {
        Hasty {
            listeners.of("orders").pause();
        }
    }

    @Test
    void askingForAListenerTooEarlyIsExplained() {
        listening(seen::add)
                .withBean(Hasty.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContaining("only after all singletons have been created"));
    }

    @Test
    void workersInheritNothingFromTheThreadThatStartsThem() {
        Handler<Object> reader = element -> seen.add(String.valueOf(INHERITABLE.get()));
        INHERITABLE.set("starter");
        try {
            listening(reader).run(context -> deliver(context, "orders", 1));
            PipelineTest.piping(
                            runner(), "bean", queue -> Pipeline.from("p", queue).sink("s", reader))
                    .run(context -> deliver(context, "orders", 1));
        } finally {
            INHERITABLE.remove();
        }
        assertThat(seen).containsExactly("null", "null");
    }
}
