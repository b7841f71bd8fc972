package io.fastqueue.disk;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("long")
class HardLifeTest extends DiskFixture {
    private final List<String> output = new ArrayList<>();

    private int run(HardLife program) throws Exception {
        Path file = directory.resolve("output");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx16m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        HardLife.class.getName(),
                        program.name(),
                        directory.toString())
                .redirectErrorStream(true)
                .redirectOutput(file.toFile())
                .start();
        try {
            int status = jvm.waitFor();
            output.addAll(Files.readAllLines(file));
            return status;
        } finally {
            jvm.destroyForcibly();
        }
    }

    @ParameterizedTest
    @CsvSource({"DEADLY_HANDLER, 4", "DEADLY_CODEC, 5"})
    void anElementThatKillsTheProcessBecomesALetterAndItsNeighboursDoNot(HardLife program, int deaths)
            throws Exception {
        push(0, 300);
        queue.shutdown();
        for (int i = 0; i < deaths; i++) {
            assertThat(run(program)).as("%s", output).isEqualTo(HardLife.KILLED);
        }
        assertThat(run(program)).as("%s", output).isZero();
        assertThat(run(program)).as("a start that finds the letter: %s", output).isZero();
        open();

        assertThat(output.stream().filter(line -> line.matches("\\d+")).map(Integer::valueOf))
                .isEqualTo(
                        range(0, 300).stream().filter(n -> n != HardLife.DEADLY).toList());
        assertThat(queue.deadLetters().list().get(0).error()).hasMessageContaining("died " + deaths + " times");
        Object listed = program == HardLife.DEADLY_CODEC ? codec.encode(HardLife.DEADLY) : HardLife.DEADLY;
        assertThat(deadElements()).containsExactly(listed);
    }

    @Test
    void aBacklogOfSeveralHeapsWaitsOnDiskBehindAStuckKey() throws Exception {
        assertThat(run(HardLife.STUCK_KEY)).as("%s", output).isZero();
        assertThat(output).contains("all handled");
    }
}
