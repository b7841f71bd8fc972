package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class MetersManualTest {

    private final Manual times = Manual.page("meters.md").section("Times across instances");
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    @TempDir
    Path queues;

    MetersManualTest() throws IOException {}

    private ApplicationContextRunner application() {
        return ManualApplication.runner(queues)
                .withConfiguration(AutoConfigurations.of(MetricsAutoConfiguration.class))
                .withBean(MeterRegistry.class, () -> registry);
    }

    @Test
    void theTableHasEveryMeterWithItsTypeItsTagsAndItsNamesInPrometheus() {
        ManualApplication.runner(queues).run(context -> {
            context.getBean(QueueMetrics.class).bindTo(registry);

            assertThat(registry.getMeters().stream().map(MetersManualTest::describe))
                    .hasSameElementsAs(DocumentedMeter.all());
            assertThat(Manual.find("(?m)^(\\w+)\\{.*name=", registry.scrape()))
                    .hasSameElementsAs(DocumentedMeter.allInPrometheus())
                    .containsAll(Manual.find("(fastqueue_\\w+)", times.text()));
        });
    }

    private static DocumentedMeter describe(Meter meter) {
        String type = meter instanceof Timer
                ? "timer"
                : meter instanceof TimeGauge ? "time" : meter instanceof FunctionCounter ? "counter" : "gauge";
        return new DocumentedMeter(
                meter.getId().getName(),
                type,
                meter.getId().getTags().stream().map(Tag::getKey).collect(Collectors.toSet()));
    }

    @Test
    void theTimersHaveTheDocumentedBuckets() {
        List<List<Duration>> documented = Manual.find("\\| (\\d+[mu]s, [^|]+) \\|", times.text()).stream()
                .map(MetersManualTest::durations)
                .toList();

        application().run(context -> {
            assertThat(List.of("listener", "stage", "pipeline"))
                    .allSatisfy(timer -> assertThat(buckets(timer)).isEqualTo(documented.get(0)));
            assertThat(buckets("wait")).isEqualTo(documented.get(1));
        });
    }

    @Test
    void bootsKeysTuneTheTimersAsTheExampleSays() {
        application()
                .withInitializer(Contexts.yaml(times.examples("yaml").get(0)))
                .run(context -> {
                    assertThat(buckets("listener")).isEqualTo(durations("50ms, 200ms, 1s"));
                    assertThat(buckets("wait")).hasSizeGreaterThan(50).contains(Duration.ofHours(1));
                    assertThat(registry.scrape())
                            .contains("fastqueue_stage_time_seconds")
                            .doesNotContain("fastqueue_stage_duration");
                });
    }

    private List<Duration> buckets(String timer) {
        return Stream.of(registry.get("fastqueue." + timer + ".duration")
                        .timer()
                        .takeSnapshot()
                        .histogramCounts())
                .filter(count -> Double.isFinite(count.bucket()))
                .map(count -> Duration.ofNanos((long) count.bucket()))
                .toList();
    }

    private static List<Duration> durations(String list) {
        return Stream.of(list.split(", ")).map(DurationStyle.SIMPLE::parse).toList();
    }
}
