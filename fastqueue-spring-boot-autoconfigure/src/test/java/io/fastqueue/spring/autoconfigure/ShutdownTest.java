package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.StdQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.internal.ConsumerLifecycle;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.context.event.GenericApplicationListenerAdapter;
import org.springframework.core.ResolvableType;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

@ExtendWith(OutputCaptureExtension.class)
class ShutdownTest {

    private static final String ONE_TOKEN = "fastqueue.queues.orders.rate=0.001";
    private static final String SHORT = "fastqueue.shutdown-timeout=200ms";

    private final List<Object> seen = new CopyOnWriteArrayList<>();
    private final Map<String, List<String>> saved = new ConcurrentHashMap<>();

    /** Saves leftovers as "element kind", as long as it is not destroyed. */
    static class Saver implements DisposableBean {
        private final Map<String, List<String>> saved;
        private volatile boolean destroyed;

        Saver(Map<String, List<String>> saved) {
            this.saved = saved;
        }

        @EventListener
        void save(LeftoverEvent event) {
            if (destroyed || event.queue().equals("broken")) {
                throw new IllegalStateException("Cannot save " + event);
            }
            List<String> list = saved.computeIfAbsent(event.queue(), queue -> new ArrayList<>());
            event.leftovers().forEach(left -> list.add(left.element() + " " + left.kind()));
        }

        @Override
        public void destroy() {
            destroyed = true;
        }
    }

    private ApplicationContextRunner saving(ApplicationContextRunner runner) {
        return runner.withBean(Saver.class, () -> new Saver(saved));
    }

    /** Runs an action when Spring stops its phase. */
    static class AtPhase implements SmartLifecycle {
        private final int phase;
        private final Runnable action;
        private boolean running;

        AtPhase(int phase, Runnable action) {
            this.phase = phase;
            this.action = action;
        }

        @Override
        public void start() {
            running = true;
        }

        @Override
        public void stop() {
            running = false;
            action.run();
        }

        @Override
        public boolean isRunning() {
            return running;
        }

        @Override
        public int getPhase() {
            return phase;
        }
    }

    record Chain(IQueue<Integer> audit, IQueue<Integer> orders) {
        @QueueListener("orders")
        void forward(Integer hops) {
            audit.push(hops);
        }

        @QueueListener("audit")
        void back(Integer hops) {
            if (hops > 0) {
                orders.push(hops - 1);
            }
        }
    }

    @Test
    void aBacklogIsDrainedAlongAChain() {
        List<Listener<?>> all = new ArrayList<>();
        saving(runner("fastqueue.queues.orders.rate=200", "fastqueue.queues.orders.burst=1", "fastqueue.queues.audit="))
                .withBean(Chain.class)
                .run(context -> {
                    all.addAll(listeners(context).all().values());
                    push(context, "orders", 19, 19);
                });
        assertThat(all).map(listener -> listener.stats().handled()).containsExactly(40L, 40L);
        assertThat(saved).isEmpty();
    }

    @Test
    void listenersStopAfterExecutorsAndBeforeResources() {
        IQueue<Object> orders = new CQueue<>(8192, 20, 1);
        listening(seen::add)
                .withBean("orders", IQueue.class, () -> orders)
                .withBean(
                        "executor",
                        AtPhase.class,
                        () -> new AtPhase(
                                ExecutorConfigurationSupport.DEFAULT_PHASE, () -> orders.tryPushBulk(List.of(1, 2, 3))))
                .withBean("resource", AtPhase.class, () -> new AtPhase(0, () -> seen.add("resource stopped")))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(seen).containsExactly(1, 2, 3, "resource stopped");
    }

    @Test
    void interruptedWorkBacklogAndDeadLettersAreHandedOverAndCounted(CapturedOutput output) {
        CountDownLatch stuck = new CountDownLatch(1);
        Handler<Object> handler = element -> {
            if (element.equals("secret-bad")) {
                throw new IOException();
            }
            stuck.countDown();
            new CountDownLatch(1).await();
        };
        saving(listening(handler, SHORT)).run(context -> {
            push(context, "orders", "secret-bad", "secret-stuck", "secret-waiting");
            assertThat(stuck.await(60, TimeUnit.SECONDS)).isTrue();
        });
        assertThat(saved)
                .isEqualTo(Map.of(
                        "orders",
                        List.of("secret-stuck INTERRUPTED", "secret-waiting BACKLOG", "secret-bad DEAD_LETTER")));
        assertThat(output)
                .contains("'orders' closed with 3 element(s) left {backlog=1, dead-letter=1, interrupted=1}")
                .doesNotContain("secret");
    }

    @Test
    void deadLettersThatOverflowedAreCountedAtTheClose(CapturedOutput output) {
        Handler<Object> failing = element -> {
            throw new IOException();
        };
        saving(listening(
                        failing,
                        "fastqueue.defaults.listener.max-dead-letters=1",
                        "fastqueue.defaults.listener.dead-letter-overflow=drop-oldest"))
                .run(context -> push(context, "orders", 1, 2, 3));
        assertThat(saved).isEqualTo(Map.of("orders", List.of("3 DEAD_LETTER")));
        assertThat(output).contains("'orders' lost 2 dead letter(s) in all");
    }

    @Test
    void theRateLimitHoldsDuringTheDrain() {
        saving(listening(seen::add, ONE_TOKEN, SHORT)).run(context -> {
            deliver(context, "orders", 1);
            push(context, "orders", 2, 3);
        });
        assertThat(seen).containsExactly(1);
        assertThat(saved).isEqualTo(Map.of("orders", List.of("2 BACKLOG", "3 BACKLOG")));
    }

    @Test
    void aQueueWithoutAListenerIsHandedOverWhateverItsRateAndEvenWhenBeansAreLazy() {
        saving(runner(ONE_TOKEN, "fastqueue.queues.empty="))
                .withBean("own", IQueue.class, () -> new StdQueue<>(8192))
                .withBean(LazyInitializationBeanFactoryPostProcessor.class)
                .run(context -> {
                    push(context, "orders", 1, 2);
                    push(context, "own", 3);
                });
        assertThat(saved).isEqualTo(Map.of("orders", List.of("1 BACKLOG", "2 BACKLOG"), "own", List.of("3 BACKLOG")));
    }

    @Test
    void throwingEventListenersCostNoOtherQueueItsEvent(CapturedOutput output) {
        ApplicationListener<ContextClosedEvent> throwing = event -> {
            throw new IllegalStateException();
        };
        saving(runner("fastqueue.queues.broken=", "fastqueue.queues.orders="))
                .withInitializer(
                        context -> context.addApplicationListener(new GenericApplicationListenerAdapter(throwing) {
                            @Override
                            public boolean supportsEventType(ResolvableType type) {
                                return type.toClass() == ContextClosedEvent.class;
                            }
                        }))
                .run(context -> {
                    push(context, "broken", "secret");
                    push(context, "orders", 1);
                });
        assertThat(saved).isEqualTo(Map.of("orders", List.of("1 BACKLOG")));
        assertThat(output)
                .contains("queue 'broken' may not have been saved", "Cannot save LeftoverEvent", "Saver.save")
                .doesNotContain("secret");
    }

    @Test
    void aStopKeepsWhatIsLeftForTheNextStart() {
        saving(listening(seen::add, ONE_TOKEN, SHORT)).run(context -> {
            deliver(context, "orders", 1);
            push(context, "orders", 2);
            context.stop();
            assertThat(listeners(context).of("orders").state()).isEqualTo(QueueConsumer.State.STOPPED);
            queue(context, "orders").setRateLimit(0, 0);
            push(context, "orders", 3);
            assertThat(seen).containsExactly(1);

            context.start();
            deliver(context, "orders", 4);
        });
        assertThat(seen).containsExactly(1, 2, 3, 4);
        assertThat(saved).isEmpty();
    }

    @Test
    void aCloseAfterAStopStillHandsOver() {
        saving(listening(seen::add)).run(context -> {
            context.stop();
            push(context, "orders", 1);
            assertThat(saved).isEmpty();
        });
        assertThat(saved).isEqualTo(Map.of("orders", List.of("1 BACKLOG")));
    }

    @Test
    void theCloseOfAChildContextChangesNothing() {
        saving(listening(seen::add)).run(context -> {
            new ApplicationContextRunner()
                    .withParent(context)
                    .run(child -> assertThat(child).hasNotFailed());
            context.stop();
            push(context, "orders", 1);
            context.start();
            deliver(context, "orders", 2);
        });
        assertThat(seen).containsExactly(1, 2);
    }

    record Restorer(IQueue<Object> orders) {
        Restorer {
            orders.push("restored");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, Integer.MAX_VALUE})
    void aStartThatFailsOnceTheBeansExistStillHandsOver(int phase) {
        saving(runner(ONE_TOKEN))
                .withBean(Restorer.class)
                .withBean(AtPhase.class, () -> new AtPhase(phase, () -> {}) {
                    @Override
                    public void start() {
                        throw new IllegalStateException("Port in use");
                    }
                })
                .run(context -> assertThat(context).hasFailed());
        assertThat(saved).isEqualTo(Map.of("orders", List.of("restored BACKLOG")));
    }

    @Test
    void aStartThatFailsEarlierLogsTheLoss(CapturedOutput output) {
        runner(ONE_TOKEN)
                .withBean(Restorer.class)
                .withBean(String.class, () -> {
                    throw new IllegalStateException();
                })
                .run(context -> assertThat(context).hasFailed());
        assertThat(output).contains("Queue 'orders' loses 1 element(s)");
    }

    @Test
    void aChildsPipelineHandsOverItsOwnWorkAndLeavesTheParentsQueueOpenWithItsBacklog() {
        saving(runner("fastqueue.queues.shared=")).run(parent -> {
            IQueue<Object> shared = queue(parent, "shared");
            Pipeline pipeline = Pipeline.from("child", shared)
                    .map("parse", text -> Integer.parseInt((String) text))
                    .sink("collect", seen::add);
            runner().withParent(parent).withBean(Pipeline.class, () -> pipeline).run(child -> {
                push(parent, "shared", "1", "bad");
                assertThat(listeners(child).awaitIdle(LONG)).isTrue();
                pipeline.pause();
                push(parent, "shared", "2", "3");
            });
            assertThat(saved).isEqualTo(Map.of("shared", List.of("bad DEAD_LETTER")));
            push(parent, "shared", "4");
            assertThat(shared.tryPopBulk(9)).containsExactly("2", "3", "4");
        });
        assertThat(seen).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aQueueWhoseStatsThrowCostsNoQueueItsHandoverOrItsLog(boolean fromTheStart, CapturedOutput output) {
        AtomicBoolean failing = new AtomicBoolean(fromTheStart);
        IQueue<Object> real = new CQueue<>(8192);
        IQueue<?> custom = Mockito.mock(IQueue.class, call -> {
            if (failing.get() && call.getMethod().getName().equals("stats")) {
                throw new NoClassDefFoundError();
            }
            return call.getMethod().invoke(real, call.getArguments());
        });
        saving(runner("fastqueue.queues.orders.capacity=8192", "management.endpoints.web.exposure.include=fastqueue"))
                .withBean("custom", IQueue.class, () -> custom)
                .run(context -> {
                    failing.set(true);
                    push(context, "custom", 1);
                    await().atMost(LONG).until(() -> output.getOut().contains("Queue 'custom' cannot be read"));
                    assertThat(context.getBean(FastqueueEndpoint.class).all().toString())
                            .contains("orders=")
                            .doesNotContain("custom");
                    queue(context, "orders").tryPushBulk(Collections.nCopies(8193, 2));
                    await().atMost(LONG).until(() -> output.getOut().contains("Queue 'orders' refused 1"));
                });
        assertThat(saved).containsOnlyKeys("custom", "orders").containsEntry("custom", List.of("1 BACKLOG"));
    }

    record OnLeftovers(Runnable action) {
        @EventListener(LeftoverEvent.class)
        void on() {
            action.run();
        }
    }

    @Test
    void aCloseWaitsForTheHandoverThatAnotherThreadRuns() {
        Thread closer = Thread.currentThread();
        AtomicBoolean saving = new AtomicBoolean();
        AtomicReference<Thread> other = new AtomicReference<>();
        Runnable slowSave = () -> {
            saving.set(true);
            await().atMost(LONG).until(() -> closer.getState() == Thread.State.BLOCKED || !seen.isEmpty());
            seen.add("saved");
        };
        Runnable overtake = () -> {
            other.get().start();
            await().atMost(LONG).untilTrue(saving);
        };
        runner("fastqueue.queues.orders=")
                .withBean(OnLeftovers.class, () -> new OnLeftovers(slowSave))
                .withBean("first", AtPhase.class, () -> new AtPhase(Integer.MAX_VALUE, overtake))
                .withBean("resource", AtPhase.class, () -> new AtPhase(0, () -> seen.add("resource stopped")))
                .run(context -> {
                    ConsumerLifecycle lifecycle = context.getBean(ConsumerLifecycle.class);
                    other.set(new Thread(lifecycle::stop));
                    push(context, "orders", 1);
                });
        assertThat(seen).containsExactly("saved", "resource stopped");
    }
}
