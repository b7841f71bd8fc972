package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.withSettings;

import io.fastqueue.CQueue;
import io.fastqueue.Codec;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.mockito.Mockito;
import org.springframework.context.ApplicationContext;

class ScrapeTest {

    private final MockClock clock = new MockClock();
    private final PrometheusMeterRegistry registry =
            new PrometheusMeterRegistry(PrometheusConfig.DEFAULT, new PrometheusRegistry(), clock);

    /** Stops the monitor too, so that only scrapes read the queues. */
    private void bind(ApplicationContext context) {
        context.getBean(QueueMonitor.class).stop();
        context.getBean(QueueMetrics.class).bindTo(registry);
    }

    private double gauge(String name) {
        return registry.get(name).gauge().value();
    }

    private static double valueOf(String series, String scrape) {
        return Double.parseDouble(
                Manual.find("(?m)^" + series + "\\{.*} (\\S+)", scrape).get(0));
    }

    @Test
    void aScrapeReadsAQueueAndItsPipelineOnce() {
        IQueue<String> lines = spy(new CQueue<>(8192));
        Pipeline logs =
                spy(Pipeline.from("logs", lines).map("parse", line -> line).sink("store", line -> {}));
        runner().withBean("lines", IQueue.class, () -> lines)
                .withBean(Pipeline.class, () -> logs)
                .run(context -> {
                    bind(context);
                    Mockito.<Object>clearInvocations(lines, logs);

                    for (int scrapes = 1; scrapes <= 3; scrapes++) {
                        assertThat(registry.scrape()).contains("fastqueue_stage_busy", "fastqueue_trouble");
                        verify(lines, times(scrapes)).stats();
                        verify(logs, times(scrapes)).stats();
                    }
                });
    }

    @Test
    void aScrapeAsksADurableQueueForOneReport(@TempDir Path directory) {
        IQueue<String> disk = DiskQueue.open(QueueBuilder.named("hooks"), directory, Codec.ofString());
        IQueue<?> hooks = mock(
                IQueue.class,
                withSettings().extraInterfaces(DurableSource.class).defaultAnswer(delegatesTo(disk)));
        runner().withBean("hooks", IQueue.class, () -> hooks).run(context -> {
            bind(context);
            Mockito.<Object>clearInvocations(hooks);

            assertThat(valueOf("fastqueue_disk_up", registry.scrape())).isOne();

            verify((DurableSource) hooks).report();
            verify(hooks).stats();
        });
    }

    @Test
    void theValuesOfAScrapeAgreeWhileTheQueueChangesAndTheNextScrapeIsFresh() {
        IQueue<String> orders = spy(new CQueue<>(10_000));
        runner().withBean("orders", IQueue.class, () -> orders).run(context -> {
            bind(context);
            doAnswer(call -> {
                        orders.push("one more before each reading");
                        return call.callRealMethod();
                    })
                    .when(orders)
                    .stats();

            for (int size = 1; size <= 3; size++) {
                String scrape = registry.scrape();
                assertThat(List.of("fastqueue_size", "fastqueue_peak", "fastqueue_pushed_total"))
                        .map(series -> valueOf(series, scrape))
                        .containsOnly((double) size);
                assertThat(valueOf("fastqueue_slots_percent", scrape)).isEqualTo(size / 100.0);
            }
        });
    }

    @Test
    void aSingleMeterIsFreshAfterAPauseAndOnAnotherThread() {
        runner("fastqueue.queues.orders=").run(context -> {
            bind(context);
            assertThat(gauge("fastqueue.size")).isZero();
            push(context, "orders", "element");

            assertThat(CompletableFuture.supplyAsync(() -> gauge("fastqueue.peak"), task -> new Thread(task).start())
                            .join())
                    .isOne();
            assertThat(gauge("fastqueue.slots.percent")).isZero();
            clock.add(Duration.ofMillis(100));
            assertThat(gauge("fastqueue.peak")).isOne();
        });
    }

    @Test
    void aPipelineWhoseQueueIsNoBeanIsReadOnceToo() {
        Pipeline logs = spy(Pipeline.from("logs", new CQueue<String>(8192)).sink("store", line -> {}));
        runner().withBean(Pipeline.class, () -> logs).run(context -> {
            bind(context);
            clearInvocations(logs);

            assertThat(valueOf("fastqueue_stage_workers", registry.scrape())).isOne();

            verify(logs).stats();
        });
    }
}
