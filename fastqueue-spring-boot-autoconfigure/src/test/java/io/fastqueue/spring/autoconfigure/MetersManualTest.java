package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.micrometer.core.instrument.Tag;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetersManualTest {

    private final List<List<String>> meters = Manual.page("meters.md").rows();

    @TempDir
    Path queues;

    MetersManualTest() throws IOException {}

    @Test
    void theTableHasEveryMeterWithItsTagsAndItsNameInPrometheus() {
        ManualApplication.runner(queues).run(context -> {
            PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            context.getBean(QueueMetrics.class).bindTo(registry);

            Stream<String> registered = registry.getMeters().stream()
                    .map(meter -> meter.getId().getName() + " "
                            + meter.getId().getTags().stream()
                                    .map(Tag::getKey)
                                    .filter(key -> !key.equals("name"))
                                    .collect(Collectors.joining(", ")));
            assertThat(registered)
                    .hasSameElementsAs(meters.stream()
                            .map(row -> row.get(0) + " " + row.get(2))
                            .toList());
            assertThat(Manual.find("(?m)^(\\w+)\\{.*name=", registry.scrape()))
                    .hasSameElementsAs(meters.stream().map(row -> row.get(1)).toList());
        });
    }
}
