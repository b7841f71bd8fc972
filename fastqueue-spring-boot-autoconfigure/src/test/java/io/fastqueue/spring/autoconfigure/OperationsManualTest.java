package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.monitor.Trouble;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OperationsManualTest {

    /** The queues that have one kind of trouble each are named after it. */
    private static final String SCENARIO = """
            rule_files: [rules.yml]
            tests:
              - interval: 1m
                input_series:
            %s
                  - { series: 'fastqueue_trouble{name="passing",kind="full-slots"}', values: 0x14 1x5 }
                  - { series: 'fastqueue_slots_percent{name="calm"}', values: 10x20 }
                  - { series: 'fastqueue_slots_percent{name="rising"}', values: 0+4x20 }
                  - { series: 'fastqueue_rejected_total{name="refusing",reason="full"}', values: 0+1x20 }
                  - { series: 'fastqueue_rejected_total{name="between-scrapes",reason="full"}', values: 0x13 1x6 }
                  - { series: 'fastqueue_evicted_total{name="between-scrapes"}', values: 0x13 1x6 }
                  - { series: 'fastqueue_rejected_total{name="calm",reason="full"}', values: 7x20 }
                  - { series: 'fastqueue_pipeline_dead_letters{name="keeping"}', values: 3x20 }
                  - { series: 'fastqueue_listener_lost_total{name="losing"}', values: 0+1x20 }
                  - { series: 'fastqueue_disk_damaged_total{name="scratched"}', values: 1x20 }
                  - { series: 'fastqueue_disk_damaged_total{name="calm"}', values: 0x20 }
                  - { series: 'fastqueue_kafka_expired_total{name="overtaken"}', values: 0x13 5x6 }
                  - { series: 'fastqueue_kafka_expired_total{name="calm"}', values: 7x20 }
                promql_expr_test:
                  - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
                    eval_time: 15m
                    exp_samples:
                      - { value: 1, labels: '{alertname="FastqueueDown",name="dead"}' }
                      - { value: 1, labels: '{alertname="FastqueueDown",name="storage"}' }
                      - { value: 1, labels: '{alertname="FastqueueDown",name="blocked"}' }
                      - { value: 1, labels: '{alertname="FastqueueRefusing",name="refusing"}' }
                      - { value: 1, labels: '{alertname="FastqueueRefusing",name="between-scrapes"}' }
                      - { value: 1, labels: '{alertname="FastqueueEvicting",name="evicting"}' }
                      - { value: 1, labels: '{alertname="FastqueueEvicting",name="between-scrapes"}' }
                      - { value: 1, labels: '{alertname="FastqueueTrouble",name="failing"}' }
                      - { value: 1, labels: '{alertname="FastqueueTrouble",name="stuck"}' }
                      - { value: 1, labels: '{alertname="FastqueueTrouble",name="saturated"}' }
                      - { value: 1, labels: '{alertname="FastqueueTrouble",name="full-slots"}' }
                      - { value: 1, labels: '{alertname="FastqueueTrouble",name="full-bytes"}' }
                      - { value: 1, labels: '{alertname="FastqueueTrouble",name="behind"}' }
                      - { value: 1, labels: '{alertname="FastqueueFillingUp",name="rising"}' }
                      - { value: 1, labels: '{alertname="FastqueueDeadLetters",name="keeping"}' }
                      - { value: 1, labels: '{alertname="FastqueueDeadLettersLost",name="losing"}' }
                      - { value: 1, labels: '{alertname="FastqueueDiskDamage",name="scratched"}' }
                      - { value: 1, labels: '{alertname="FastqueueKafkaExpired",name="overtaken"}' }
            """.formatted(Stream.of(Trouble.Kind.values())
            .map(Labels::of)
            .flatMap(kind -> Stream.of(series(kind, kind, 1), series("calm", kind, 0)))
            .collect(Collectors.joining("\n")));

    private final Manual manual = Manual.page("operations.md");
    private final String rules = manual.section("Alerts").examples("yaml").get(0);

    OperationsManualTest() throws IOException {}

    private static String series(String name, String kind, int value) {
        return "      - { series: 'fastqueue_trouble{name=\"%s\",kind=\"%s\"}', values: %dx20 }"
                .formatted(name, kind, value);
    }

    @Test
    void theTableAndTheAlertsHaveEveryKindOfTroubleAndThoseThatAreDown() {
        List<Trouble.Kind> kinds = List.of(Trouble.Kind.values());

        assertThat(manual.section("Troubles").rows().stream().map(row -> row.get(0)))
                .containsExactlyElementsOf(kinds.stream().map(Labels::of).toList());
        assertThat(Manual.find("kind=~?\"([^\"]+)\"", rules).stream().flatMap(list -> Stream.of(list.split("\\|"))))
                .containsExactlyElementsOf(kinds.stream().map(Labels::of).toList());
        assertThat(rules)
                .contains(kinds.stream()
                        .filter(Trouble.Kind::isDown)
                        .map(Labels::of)
                        .collect(Collectors.joining("|", "\"", "\"")));
    }

    @Test
    void theAlertsUseOnlyMetersThatExist() throws IOException {
        Stream<String> ofKafka =
                Manual.page("kafka.md").section("Monitoring").rows().stream().map(row -> row.get(1));
        List<String> meters = Stream.concat(DocumentedMeter.allInPrometheus().stream(), ofKafka)
                .toList();

        assertThat(Manual.find("(fastqueue_\\w+)", rules)).isNotEmpty().isSubsetOf(meters);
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
