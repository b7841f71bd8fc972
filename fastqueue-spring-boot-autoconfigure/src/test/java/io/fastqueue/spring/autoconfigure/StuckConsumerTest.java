package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.listener.QueueListener;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.GenericApplicationContext;

/** What an operator sees of a call that hangs, and of what waits behind it. */
class StuckConsumerTest {

    record Stuck(CountDownLatch gate) {
        @QueueListener(value = "orders", key = "length()")
        void on(String element) throws InterruptedException {
            if (element.equals("stuck")) {
                gate.await();
            }
        }
    }

    @Test
    void theAgesOfAHungCallAndOfWhatWaitsBehindItsKeyShow() {
        Stuck stuck = new Stuck(new CountDownLatch(1));
        runner(
                        "fastqueue.queues.orders.listener.concurrency=2",
                        "fastqueue.queues.lines.type=java.lang.String",
                        "management.endpoints.web.exposure.include=fastqueue")
                .withBean(Stuck.class, () -> stuck)
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                Pipeline.class,
                                () -> Pipeline.from("logs", queue(context, "lines"))
                                        .sink("store", line -> stuck.on((String) line))))
                .run(context -> {
                    MeterRegistry meters = new SimpleMeterRegistry();
                    context.getBean(QueueMetrics.class).bindTo(meters);
                    FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);
                    push(context, "orders", "stuck", "stuck");
                    push(context, "lines", "stuck");

                    await().atMost(LONG).untilAsserted(() -> {
                        assertThat(JsonPath.<Double>read(endpoint.one("orders"), "listener.longestCallMillis"))
                                .isPositive();
                        assertThat(JsonPath.<Double>read(endpoint.one("logs"), "stages[0].longestCallMillis"))
                                .isPositive();
                    });
                    assertThat(meters.get("fastqueue.listener.longest.call")
                                    .timeGauge()
                                    .value())
                            .isPositive();
                    assertThat(meters.get("fastqueue.stage.longest.call")
                                    .timeGauge()
                                    .value())
                            .isPositive();

                    // Another key overtakes, so the counters alone would say that the oldest element has left.
                    push(context, "orders", "other key");
                    await().atMost(LONG)
                            .until(() -> JsonPath.<Long>read(endpoint.one("orders"), "listener.handled") == 1);
                    double held =
                            (double) queue(context, "orders").stats().heldAge().toNanos() / 1e6;
                    assertThat(held).isPositive();
                    assertThat(JsonPath.<Double>read(endpoint.one("orders"), "oldestAgeMillis"))
                            .isGreaterThanOrEqualTo(held);
                    assertThat(endpoint.one("orders")).containsEntry("size", 1);
                    stuck.gate.countDown();
                });
    }
}
