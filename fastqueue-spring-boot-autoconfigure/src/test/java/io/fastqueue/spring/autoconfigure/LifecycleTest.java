package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.Refusal;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class LifecycleTest {

    /** Is created before its queues, and Spring does not know that it uses them. */
    record Farewell(List<IQueue<Object>> queues) implements DisposableBean {
        @Override
        public void destroy() {
            queues.forEach(queue -> queue.push("farewell"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "java.lang.String"})
    void aPushAfterTheHandoverIsRefusedAndLoggedRatherThanLost(String type, CapturedOutput output) {
        List<IQueue<Object>> queues = new ArrayList<>();
        runner("fastqueue.queues.orders.type=" + type)
                .withBean(Farewell.class, () -> new Farewell(queues))
                .run(context -> queues.add(queue(context, "orders")));

        assertThat(queues.get(0).stats().pushed()).isZero();
        assertThat(queues.get(0).stats().rejected(Refusal.CLOSED)).isOne();
        assertThat(output).containsOnlyOnce("Queue 'orders' refused 1 element(s) (closed)");
    }

    @Test
    void aRefusalThatWasLoggedAtTheStopIsNotLoggedAgain(CapturedOutput output) {
        runner("fastqueue.queues.orders=").run(context -> {
            queue(context, "orders").close();
            assertThat(queue(context, "orders").push("late")).isFalse();
        });
        assertThat(output).containsOnlyOnce("Queue 'orders' refused");
    }

    @Test
    void lazyInitialisationLeavesQueuesEager() {
        runner("fastqueue.queues.orders=", "fastqueue.queues.lines.type=java.lang.String")
                .withBean("own", IQueue.class, () -> new CQueue<>(8192))
                .withBean(LazyInitializationBeanFactoryPostProcessor.class)
                .run(context -> assertThat(List.of("orders", "lines", "own"))
                        .allMatch(name -> context.getBean(MonitoredQueues.class)
                                .queue(name)
                                .map(IQueue::stats)
                                .isPresent()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"org.springframework.boot.actuate", "io.micrometer"})
    void anOptionalLibraryMayBeMissing(String hidden) {
        runner("fastqueue.queues.orders=", "management.endpoints.web.exposure.include=fastqueue")
                .withClassLoader(new FilteredClassLoader(hidden))
                .run(context -> {
                    assertThat(queue(context, "orders").push("order")).isTrue();
                    assertThat(context.containsBean("fastqueueEndpoint")).isEqualTo(hidden.equals("io.micrometer"));
                    assertThat(context.containsBean("fastqueueQueueMetrics"))
                            .isNotEqualTo(hidden.equals("io.micrometer"));
                });
    }

    @Test
    void theEndpointIsAbsentUntilExposed() {
        runner("fastqueue.queues.orders=").run(context -> assertThat(context).doesNotHaveBean(FastqueueEndpoint.class));
    }
}
