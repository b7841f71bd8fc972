package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import com.jayway.jsonpath.Configuration;
import com.jayway.jsonpath.JsonPath;
import com.jayway.jsonpath.Option;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.micrometer.core.instrument.Tag;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;

class OperationsManualTest {

    private static final String SCENARIO = """
            rule_files: [rules.yml]
            tests:
              - interval: 1m
                input_series:
                  - { series: 'fastqueue_slots_percent{name="calm"}', values: 10x20 }
                  - { series: 'fastqueue_slots_percent{name="rising"}', values: 0+4x20 }
                  - { series: 'fastqueue_bytes_percent{name="heavy"}', values: 90x20 }
                  - { series: 'fastqueue_oldest_age_seconds{name="stuck"}', values: 0+60x20 }
                  - { series: 'fastqueue_rejected_total{name="full",reason="full"}', values: 0+1x20 }
                  - { series: 'fastqueue_rejected_total{name="calm",reason="closed"}', values: 0+1x20 }
                  - { series: 'fastqueue_evicted_total{name="dropping"}', values: 0+1x20 }
                  - { series: 'fastqueue_pipeline_dead_letters{name="failing"}', values: 3x20 }
                  - { series: 'fastqueue_listener_lost_total{name="losing"}', values: 0+1x20 }
                  - { series: 'fastqueue_pipeline_state{name="dead",state="dead"}', values: 1x20 }
                  - { series: 'fastqueue_listener_state{name="blocked",state="blocked"}', values: 1x20 }
                  - { series: 'fastqueue_stage_longest_call_seconds{name="hung",stage="store"}', values: 0+60x20 }
                  - { series: 'fastqueue_listener_longest_call_seconds{name="calm"}', values: 2x20 }
                  - { series: 'fastqueue_listener_state{name="calm",state="dead"}', values: 0x20 }
                  - { series: 'fastqueue_disk_up{name="cramped"}', values: 0x20 }
                  - { series: 'fastqueue_disk_up{name="calm"}', values: 1x20 }
                  - { series: 'fastqueue_disk_damaged_total{name="scratched"}', values: 1x20 }
                  - { series: 'fastqueue_disk_damaged_total{name="calm"}', values: 0x20 }
                promql_expr_test:
                  - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
                    eval_time: 15m
                    exp_samples:
                      - { value: 1, labels: '{alertname="FastqueueNearlyFull",name="heavy"}' }
                      - { value: 1, labels: '{alertname="FastqueueFillingUp",name="rising"}' }
                      - { value: 1, labels: '{alertname="FastqueueStalled",name="stuck"}' }
                      - { value: 1, labels: '{alertname="FastqueueRefusing",name="full"}' }
                      - { value: 1, labels: '{alertname="FastqueueEvicting",name="dropping"}' }
                      - { value: 1, labels: '{alertname="FastqueueDeadLetters",name="failing"}' }
                      - { value: 1, labels: '{alertname="FastqueueDeadLettersLost",name="losing"}' }
                      - { value: 1, labels: '{alertname="FastqueueConsumerBlocked",name="blocked"}' }
                      - { value: 1, labels: '{alertname="FastqueueCallHangs",name="hung"}' }
                      - { value: 1, labels: '{alertname="FastqueueConsumerDead",name="dead"}' }
                      - { value: 1, labels: '{alertname="FastqueueDiskTrouble",name="cramped"}' }
                      - { value: 1, labels: '{alertname="FastqueueDiskDamage",name="scratched"}' }
            """;

    private final Manual manual = Manual.page("operations.md");
    private final List<List<String>> meters = Manual.page("meters.md").rows();
    private final String rules = manual.section("Alerts").examples("yaml").get(0);

    @TempDir
    Path queues;

    OperationsManualTest() throws IOException {}

    private ApplicationContextRunner application() {
        return listening(
                        element -> {},
                        "fastqueue.queues.lines=",
                        "fastqueue.queues.hooks.implementation=disk",
                        "fastqueue.queues.hooks.type=java.lang.String",
                        "fastqueue.queues.hooks.disk.directory=" + queues,
                        "management.endpoints.web.exposure.include=fastqueue")
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                Pipeline.class,
                                () -> Pipeline.from("logs", Contexts.queue(context, "lines"))
                                        .traceEvery(1)
                                        .map("parse", line -> line)
                                        .sink("store", line -> {})));
    }

    private static List<String> find(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    @Test
    void theTableHasEveryMeterWithItsTagsAndItsNameInPrometheus() {
        application().run(context -> {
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
            assertThat(find("(?m)^(\\w+)\\{.*name=", registry.scrape()))
                    .hasSameElementsAs(meters.stream().map(row -> row.get(1)).toList());
        });
    }

    @Test
    void theExamplesHaveTheEndpointsFields() {
        application().run(context -> {
            deliver(context, "lines", "line");
            FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);
            List<String> examples = Manual.page("endpoint.md").examples("json");

            assertThat(paths(endpoint.one("orders")))
                    .isEqualTo(paths(JsonPath.parse(examples.get(0)).json()));
            assertThat(paths(endpoint.one("logs")))
                    .isEqualTo(paths(JsonPath.parse(examples.get(1)).json()));
            assertThat(paths(endpoint.one("hooks")))
                    .containsAll(paths(JsonPath.parse(examples.get(2)).json()));
        });
    }

    /** An example shows one item of each list. */
    private static List<String> paths(Object json) {
        List<String> paths = JsonPath.using(
                        Configuration.builder().options(Option.AS_PATH_LIST).build())
                .parse(json)
                .read("$..*");
        return paths.stream()
                .map(path -> path.replaceAll("\\[\\d+]", "[]"))
                .distinct()
                .toList();
    }

    @Test
    void theAlertsUseOnlyMetersThatExist() {
        assertThat(find("(fastqueue_\\w+)", rules))
                .isNotEmpty()
                .isSubsetOf(meters.stream().map(row -> row.get(1)).toList());
    }

    @Test
    void promtoolAcceptsTheAlertsAndEachFiresForItsTroubleAlone(@TempDir Path directory) throws Exception {
        Files.writeString(directory.resolve("rules.yml"), rules);
        Files.writeString(directory.resolve("scenario.yml"), SCENARIO);

        promtool(directory, "check", "rules.yml");
        promtool(directory, "test", "scenario.yml");
    }

    private static void promtool(Path directory, String command, String file) throws Exception {
        Process process;
        try {
            process = new ProcessBuilder("promtool", command, "rules", file)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .start();
        } catch (IOException missing) {
            String reason =
                    "The alert rules are not checked: promtool is missing. Debian has it in the package prometheus.";
            assertThat(System.getenv("CI")).as(reason).isNull();
            // Surefire captures System.err, and prints no reason for a skip.
            new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8).println(reason);
            process = abort(reason);
        }
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
