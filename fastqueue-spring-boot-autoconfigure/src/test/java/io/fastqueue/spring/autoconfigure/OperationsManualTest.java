package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
    private final String rules = manual.section("Alerts").examples("yaml").get(0);

    OperationsManualTest() throws IOException {}

    @Test
    void theAlertsUseOnlyMetersThatExist() throws IOException {
        assertThat(Manual.find("(fastqueue_\\w+)", rules))
                .isNotEmpty()
                .isSubsetOf(DocumentedMeter.allInPrometheus());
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
