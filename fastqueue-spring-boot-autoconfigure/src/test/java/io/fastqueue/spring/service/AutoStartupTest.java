package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.autoconfigure.FastqueueHealthAutoConfiguration;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;

class AutoStartupTest {

    private static final Duration LONG = Duration.ofMinutes(1);

    /** A consumer of each kind, on a queue named after the kind. */
    static class Shop {
        final List<Object> handled = new CopyOnWriteArrayList<>();
        final List<Leftover<?>> left = new CopyOnWriteArrayList<>();

        @QueueListener("method")
        void on(String element) {
            handled.add(element);
        }

        @Bean
        Listener<String> listenerBean(IQueue<String> listener) {
            return Listener.on(listener).handle(handled::add);
        }

        @Bean
        Pipeline pipelineBean(IQueue<String> pipeline) {
            return Pipeline.from("logs", pipeline).sink("store", handled::add);
        }

        @EventListener
        void save(LeftoverEvent event) {
            left.addAll(event.leftovers());
        }
    }

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(FastqueueAutoConfiguration.class))
            .withUserConfiguration(Shop.class)
            .withPropertyValues(
                    "fastqueue.queues.method=",
                    "fastqueue.queues.listener=",
                    "fastqueue.queues.pipeline=",
                    "fastqueue.defaults.listener.auto-startup=false");

    private static QueueConsumer<?> consumer(ApplicationContext context, String queue) {
        return queue.equals("pipeline")
                ? context.getBean(Pipeline.class)
                : context.getBean(QueueListeners.class).of(queue);
    }

    private static Stream<String> running(ApplicationContext context) {
        return Stream.of("method", "listener", "pipeline")
                .filter(queue -> consumer(context, queue).state() != QueueConsumer.State.STOPPED);
    }

    @SuppressWarnings("unchecked")
    private static void push(ApplicationContext context, String queue) {
        assertThat(context.getBean(queue, IQueue.class).push("early")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"method", "listener", "pipeline"})
    void aQueuesOwnValueWinsOverTheDefault(String queue) {
        runner.withPropertyValues("fastqueue.queues." + queue + ".listener.auto-startup=true")
                .run(context -> assertThat(running(context)).containsExactly(queue));
    }

    @ParameterizedTest
    @ValueSource(strings = {"method", "listener", "pipeline"})
    void aConsumerThatIsStartedLaterHandlesTheBacklog(String queue) {
        runner.run(context -> {
            push(context, queue);
            assertThat(running(context)).isEmpty();

            consumer(context, queue).start();

            assertThat(consumer(context, queue).awaitIdle(LONG)).isTrue();
            assertThat(context.getBean(Shop.class).handled).containsExactly("early");
        });
    }

    @Test
    void aStartAfterAStopBringsBackOnlyThoseThatWereRunning() {
        runner.run(context -> {
            consumer(context, "listener").start();
            context.stop();
            assertThat(running(context)).isEmpty();
            context.start();
            assertThat(running(context)).containsExactly("listener");

            assertThat(consumer(context, "listener").stop(LONG)).isEmpty();
            context.stop();
            context.start();
            assertThat(running(context)).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"method", "listener", "pipeline"})
    void theBacklogOfAConsumerThatNeverStartedIsHandedOver(String queue) {
        runner.run(context -> {
            Shop shop = context.getBean(Shop.class);
            push(context, queue);

            context.close();

            assertThat(shop.handled).isEmpty();
            assertThat(shop.left).singleElement().satisfies(left -> {
                assertThat(left.element()).isEqualTo("early");
                assertThat(left.kind()).isEqualTo(Leftover.Kind.BACKLOG);
            });
        });
    }

    @Test
    void aConsumerThatHasNotStartedIsHealthy() {
        runner.withConfiguration(AutoConfigurations.of(FastqueueHealthAutoConfiguration.class))
                .run(context -> {
                    // Each Boot line has the indicator's interface in another package.
                    Object indicator = context.getBean("fastqueueHealthIndicator");
                    Object health = indicator.getClass().getMethod("health").invoke(indicator);
                    assertThat(health.toString()).startsWith("UP").contains("listener=stopped", "logs=stopped");
                });
    }
}
