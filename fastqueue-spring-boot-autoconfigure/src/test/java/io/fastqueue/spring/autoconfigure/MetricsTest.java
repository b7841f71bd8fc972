package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;

class MetricsTest {

    @Test
    void metersFollowTheQueueAndSurviveGarbageCollection() {
        runner(
                        "fastqueue.queues.orders.capacity=9000",
                        "fastqueue.queues.orders.max-bytes=10",
                        "fastqueue.queues.orders.overflow=drop-oldest")
                .run(context -> {
                    MeterRegistry registry = new SimpleMeterRegistry();
                    context.getBean(QueueMetrics.class).bindTo(registry);
                    System.gc();

                    IQueue<Object> orders = queue(context, "orders");
                    List.of("1", "2", "3", "4", "5", "6", "7", "eight__", "far too large")
                            .forEach(orders::push);
                    orders.tryPop();

                    Map<String, Double> values = new HashMap<>();
                    registry.forEachMeter(meter -> {
                        assertThat(meter.getId().getTag("name")).isEqualTo("orders");
                        String reason = meter.getId().getTag("reason");
                        values.put(
                                meter.getId().getName() + (reason == null ? "" : " " + reason),
                                meter.measure().iterator().next().getValue());
                    });
                    assertThat(values)
                            .containsEntry("fastqueue.size", 3.0)
                            .containsEntry("fastqueue.capacity", 9000.0)
                            .containsEntry("fastqueue.peak", 7.0)
                            .containsEntry("fastqueue.slots.percent", 100.0 * 3 / 9000)
                            .containsEntry("fastqueue.bytes", 9.0)
                            .containsEntry("fastqueue.max.bytes", 10.0)
                            .containsEntry("fastqueue.bytes.percent", 90.0)
                            .containsEntry("fastqueue.rate.limit", 0.0)
                            .containsEntry("fastqueue.pushed", 8.0)
                            .containsEntry("fastqueue.popped", 1.0)
                            .containsEntry("fastqueue.evicted", 4.0)
                            .containsEntry("fastqueue.rejected full", 0.0)
                            .containsEntry("fastqueue.rejected bytes", 0.0)
                            .containsEntry("fastqueue.rejected oversized", 1.0)
                            .containsEntry("fastqueue.rejected closed", 0.0);
                });
    }

    @Configuration(proxyBeanMethods = false)
    static class OwnQueues {
        @Bean
        @Lazy
        IQueue<String> late() {
            return new CQueue<>(8192);
        }

        @Bean
        @Scope("prototype")
        IQueue<String> scratch() {
            return new CQueue<>(8192);
        }
    }

    @Test
    void metersCreateNoBeanAndStartWhenALazyQueueDoes() {
        runner().withUserConfiguration(OwnQueues.class).run(context -> {
            MeterRegistry registry = new SimpleMeterRegistry();
            context.getBean(QueueMetrics.class).bindTo(registry);
            Gauge size = registry.get("fastqueue.size").tag("name", "late").gauge();

            assertThat(size.value()).isNaN();
            assertThat(context.getBeanFactory().containsSingleton("late")).isFalse();
            queue(context, "late").push("element");
            assertThat(size.value()).isEqualTo(1);
            assertThat(registry.find("fastqueue.size").gauges()).hasSize(1);
        });
    }
}
