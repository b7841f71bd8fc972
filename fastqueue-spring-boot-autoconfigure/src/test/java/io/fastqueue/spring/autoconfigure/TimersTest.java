package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.spy;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.worker.internal.stats.Samples;
import io.fastqueue.worker.internal.stats.Timed;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.core.instrument.distribution.pause.PauseDetector;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ApplicationContext;

class TimersTest {

    private static PrometheusMeterRegistry bind(ApplicationContext context) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        context.getBean(QueueMetrics.class).bindTo(registry);
        return registry;
    }

    @Test
    void callsLatenciesAndWaitsReachTheirTimers(@TempDir Path directory) {
        ManualApplication.runner(directory).run(context -> {
            PrometheusMeterRegistry registry = bind(context);

            deliver(context, "orders", "order");
            deliver(context, "lines", "line");

            await().atMost(LONG)
                    .untilAsserted(() -> assertThat(registry.scrape())
                            .contains(
                                    "fastqueue_listener_duration_seconds_count{name=\"orders\"} 1\n",
                                    "fastqueue_stage_duration_seconds_count{name=\"logs\",stage=\"parse\"} 1\n",
                                    "fastqueue_stage_duration_seconds_count{name=\"logs\",stage=\"store\"} 1\n",
                                    "fastqueue_pipeline_duration_seconds_count{name=\"logs\"} 1\n",
                                    "fastqueue_wait_duration_seconds_count{name=\"orders\"} 1\n",
                                    "fastqueue_wait_duration_seconds_count{name=\"hooks\"} 0\n"));
        });
    }

    /** Both have 200 samples, so neither the samples nor the instances' own percentiles give these quantiles. */
    @Test
    void theBucketsOfTwoInstancesAddUpToTheQuantilesOfAllTheirCalls() {
        listening(element -> {})
                .run(busy -> listening(element -> {}).run(slow -> {
                    PrometheusMeterRegistry first = bind(busy);
                    PrometheusMeterRegistry second = bind(slow);

                    sample(busy, Duration.ofNanos(20_000), 49);
                    sample(slow, Duration.ofSeconds(2), 1);

                    await().atMost(LONG).untilAsserted(() -> {
                        NavigableMap<Double, Double> buckets = sumByLe(first.scrape(), second.scrape());
                        assertThat(buckets).containsEntry(Double.POSITIVE_INFINITY, 10_000.0);
                        assertThat(bucketOf(0.5, buckets)).isEqualTo(0.0001);
                        assertThat(bucketOf(0.97, buckets)).isEqualTo(0.0001);
                        assertThat(bucketOf(0.99, buckets)).isEqualTo(3);
                    });
                }));
    }

    private static void sample(ApplicationContext context, Duration duration, int callsPerSample) {
        Samples calls = Timed.timingsOf(
                        context.getBean(MonitoredQueues.class).listeners().get("orders"))
                .calls()
                .get(0);
        IntStream.range(0, 200).forEach(i -> calls.add(duration.toNanos(), callsPerSample));
    }

    private static NavigableMap<Double, Double> sumByLe(String... scrapes) {
        Pattern bucket = Pattern.compile("fastqueue_listener_duration_seconds_bucket\\{.*le=\"(.+?)\"} (\\S+)");
        NavigableMap<Double, Double> sums = new TreeMap<>();
        Stream.of(scrapes)
                .flatMap(scrape -> bucket.matcher(scrape).results())
                .forEach(match -> sums.merge(
                        Double.valueOf(match.group(1).replace("Inf", "Infinity")),
                        Double.valueOf(match.group(2)),
                        Double::sum));
        return sums;
    }

    /** Returns the upper bound of the bucket within which {@code histogram_quantile} interpolates. */
    private static double bucketOf(double quantile, NavigableMap<Double, Double> buckets) {
        double rank = quantile * buckets.lastEntry().getValue();
        return buckets.keySet().stream()
                .filter(bound -> buckets.get(bound) >= rank)
                .findFirst()
                .orElseThrow();
    }

    @Test
    void aRegistryThatHangsHoldsUpNeitherAWorkerNorTheShutdown() {
        CountDownLatch hanging = new CountDownLatch(1);
        SimpleMeterRegistry registry = new SimpleMeterRegistry() {
            @Override
            protected Timer newTimer(Meter.Id id, DistributionStatisticConfig config, PauseDetector detector) {
                Timer timer = spy(super.newTimer(id, config, detector));
                doAnswer(call -> {
                            hanging.countDown();
                            return new CountDownLatch(1).await(1, TimeUnit.HOURS);
                        })
                        .when(timer)
                        .record(anyLong(), any());
                return timer;
            }
        };
        listening(element -> {}).run(context -> {
            context.getBean(QueueMetrics.class).bindTo(registry);
            deliver(context, "orders", "first");
            assertThat(hanging.await(LONG.toSeconds(), TimeUnit.SECONDS)).isTrue();

            deliver(context, "orders", IntStream.range(0, 5000).boxed().toArray());

            assertThat(registry.get("fastqueue.listener.handled")
                            .functionCounter()
                            .count())
                    .isEqualTo(5001);
        });
    }
}
