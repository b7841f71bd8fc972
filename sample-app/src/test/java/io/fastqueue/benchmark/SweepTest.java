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
                Sweep.of(runner("--rows", "^cpu-(idle|10k|3m)|^wait-1to").select());

        assertThat(sweeps)
                .extracting(sweep -> sweep.rows().toString())
                .containsExactly("[wait-1to1]", "[wait-1to8]", "[cpu-idle]", "[cpu-10k, cpu-3m]");
    }

    @Test
    void theJvmGetsOnlyTheChosenStepsEachWithItsOwnTime() {
        Benchmarks runner = runner("--rows", "busywait-process4");

        String text = Step.format(Sweep.of(runner.select()).get(0).steps(runner::timing));

        assertThat(Step.parse(text)).containsExactly(new Step(new Setting(10_000, 4, true), 500));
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
