package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.AutoConfigureFastqueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;

/** The consumer projects run a real {@code @WebMvcTest}. */
class TestSliceTest {

    @AutoConfigureFastqueue
    record Slice(IQueue<Long> orders) {
        @QueueListener("orders")
        void ship(Long order) {
            Assert.isTrue(order < 0, "out of stock");
        }
    }

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withUserConfiguration(Slice.class)
            .withPropertyValues(
                    "fastqueue.defaults.implementation=kafka",
                    "fastqueue.queues.orders.type=java.lang.Long",
                    "fastqueue.queues.orders.capacity=9000",
                    "fastqueue.queues.orders.max-bytes=1MB",
                    "fastqueue.queues.orders.sizer=orderSizer",
                    "fastqueue.queues.orders.listener.recoverer=park",
                    "fastqueue.queues.orders.listener.thread-factory=threads",
                    "fastqueue.queues.mail.implementation=stdqueue",
                    "fastqueue.pipelines.logs.stages.parse.workers=4");

    private static List<DeadLetter<Long>> deadLettersOfAnOrder(ApplicationContext context) throws InterruptedException {
        assertThat(context.getBean(Slice.class).orders().push(7L)).isTrue();
        Listener<Long> listener = context.getBean(QueueListeners.class).of("orders");
        assertThat(listener.awaitIdle(Duration.ofMinutes(1))).isTrue();
        return listener.deadLetters().list();
    }

    @Test
    void aDurableQueueIsInMemoryWithItsLimits() {
        runner.run(context -> {
            IQueue<Long> orders = context.getBean(Slice.class).orders();
            assertThat(orders.stats().implementation()).isEqualTo("cqueue");
            assertThat(orders.capacity()).isEqualTo(9000);
            assertThat(context.getBean("mail", IQueue.class).stats().implementation())
                    .isEqualTo("stdqueue");
        });
    }

    @Test
    void withoutItsRecovererAFailureStaysADeadLetter() {
        runner.run(context -> assertThat(deadLettersOfAnOrder(context))
                .singleElement()
                .satisfies(letter -> assertThat(letter.error()).hasMessage("out of stock")));
    }

    @Test
    void aBeanThatTheSliceHasIsUsed() {
        List<Object> parked = new CopyOnWriteArrayList<>();
        Handler<Object> park = parked::add;
        runner.withBean("park", Handler.class, () -> park).run(context -> {
            assertThat(deadLettersOfAnOrder(context)).isEmpty();
            assertThat(parked).hasSize(1);
        });
    }

    @Test
    void aMistakeInTheKeysStillStopsTheStartUp() {
        runner.withPropertyValues("fastqueue.queues.orders.capcity=9000")
                .run(context -> assertThat(context).getFailure().rootCause().hasMessageContaining("no key 'capcity'"));
    }
}
