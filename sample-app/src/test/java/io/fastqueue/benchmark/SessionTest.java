package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.runner.RunnerException;

/** The JVMs are made up. Each round has two. */
class SessionTest {

    private final Row plain = row("plain", Metric.SPEED);
    private final Row share = row("share", Metric.SLOW);
    private final StringWriter progress = new StringWriter();

    /** At each checkpoint, the JVMs of the plain row and of the one with a share of long waits. */
    private final List<String> saved = new ArrayList<>();

    private int jvms;
    private int failingJvm;

    @Test
    void everyRowGetsFiveRoundsAndAShareTenWhichAreSpreadOverTheRunAndEachSaved() throws IOException {
        Session session = run();
        assertThat(saved)
                .hasSize(15)
                .startsWith("2 0", "2 2", "2 4", "4 4", "4 6")
                .endsWith("10 20");
        assertThat(session.failures).isEmpty();
    }

    @Test
    void aFailedJvmIsReportedAndCostsOnlyItsOwnFigures() throws IOException {
        failingJvm = 3;
        Session session = run();
        assertThat(saved).endsWith("10 19");
        assertThat(session.failures).containsExactly("share, CQueue, round 1");
        assertThat(progress.toString()).contains("FAILED", "wrong checksum");
    }

    private Session run() throws IOException {
        Session session = new Session(row -> List.copyOf(row.contenders), this::jvm, new PrintWriter(progress));
        session.run(
                new Benchmarks().schedule(List.of(plain, share)),
                results -> saved.add(
                        results.of(plain).size() + " " + results.of(share).size()));
        return session;
    }

    private List<Fork> jvm(Sweep sweep, Enum<?> contender) throws RunnerException {
        if (++jvms == failingJvm) {
            throw new RunnerException("wrong checksum");
        }
        return List.of(new Fork(sweep.first().name, contender.name(), Map.of("speed", 1.0), 1, 2, "here"));
    }

    private static Row row(String name, Metric metric) {
        return new Row(name, TransferBenchmark.class, metric).compares(CQUEUE, List.of(ARRAY_BLOCKING));
    }
}
