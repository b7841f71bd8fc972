package io.fastqueue.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import picocli.CommandLine;

class SweepTest {

    @Test
    void onlyRowsThatDifferInNothingButTheirSettingShareAJvm() {
        List<Sweep> sweeps =
                Sweep.of(runner("--rows", "^cpu-(idle|1k|3m)|^wait-1to").select());

        assertThat(sweeps)
                .extracting(sweep -> sweep.rows().toString())
                .containsExactly(
                        "[wait-1to1]",
                        "[wait-1to8]",
                        "[cpu-idle]",
                        "[cpu-1k-1to1, cpu-3m-1to1]",
                        "[cpu-1k-1to8, cpu-3m-1to8]");
    }

    @Test
    void theJvmGetsOnlyTheChosenStepsEachWithItsOwnTime() {
        Benchmarks runner = runner("--rows", "busywait-(10k-jvm2|100-process8)");

        String text = Step.format(Sweep.of(runner.select()).get(0).steps(runner::timing));

        assertThat(Step.parse(text))
                .containsExactly(
                        new Step(new Setting(10_000, 2, false), 400), new Step(new Setting(100, 8, true), 1000));
    }

    @Test
    void theQuickProfileRunsNoSweep() {
        assertThat(runner("--profile", "quick").select()).isNotEmpty().allMatch(row -> row.setting == null);
    }

    @Test
    @Timeout(60)
    void theBusyProcessEndsWhenItsInputCloses() throws Exception {
        Setting elsewhere = new Setting(0, 1, true);
        BusyLoad busy = new BusyLoad(List.of(elsewhere));
        busy.apply(elsewhere);

        busy.stop();

        assertThatIOException().isThrownBy(() -> busy.apply(elsewhere));
    }

    private static Benchmarks runner(String... args) {
        CommandLine commandLine = Benchmarks.commandLine();
        commandLine.parseArgs(args);
        return commandLine.getCommand();
    }
}
