package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.runner.RunnerException;

/** Each made-up JVM takes a minute, so a round takes two. The plain row has three rounds, and the headline five. */
class SessionTest {

    private final Row plain = row("plain");
    private final Row headline = row("headline").headline("A case", CQUEUE);
    private final StringWriter progress = new StringWriter();

    /** At each checkpoint, the JVMs of the plain row and of the headline. */
    private final List<String> saved = new ArrayList<>();

    private int jvms;
    private int failingJvm;

    @Test
    void everyRowIsMeasuredOnceAndThenTheHeadlinesComeFirstWithEachRoundSaved() throws IOException {
        Session session = run(Duration.ofDays(1));

        assertThat(saved).containsExactly("2 0", "2 2", "2 4", "2 6", "2 8", "2 10", "4 10", "6 10");
        assertThat(session.failures).isEmpty();
    }

    @Test
    void aRoundThatWouldEndAfterTheLimitIsLeftOutWhole() throws IOException {
        run(Duration.ofMinutes(7));

        assertThat(saved).containsExactly("2 0", "2 2", "2 4");
    }

    @Test
    void firstRoundsRunWhateverTheLimit() throws IOException {
        run(Duration.ofMinutes(1));

        assertThat(saved).containsExactly("2 0", "2 2");
    }

    @Test
    void aFailedJvmIsReportedAndCostsOnlyItsOwnFigures() throws IOException {
        failingJvm = 3;

        Session session = run(Duration.ofDays(1));

        assertThat(saved).endsWith("6 9");
        assertThat(session.failures).containsExactly("headline, CQueue, round 1");
        assertThat(progress.toString()).contains("FAILED", "wrong checksum");
    }

    private Session run(Duration limit) throws IOException {
        Session session = new Session(
                row -> List.copyOf(row.contenders),
                this::jvm,
                () -> TimeUnit.MINUTES.toNanos(jvms),
                new PrintWriter(progress));
        session.run(
                new Benchmarks().schedule(List.of(plain, headline)),
                limit,
                results -> saved.add(
                        results.of(plain).size() + " " + results.of(headline).size()));
        return session;
    }

    private List<Fork> jvm(Sweep sweep, Enum<?> contender) throws RunnerException {
        if (++jvms == failingJvm) {
            throw new RunnerException("wrong checksum");
        }
        return List.of(new Fork(sweep.first().name, contender.name(), Map.of("speed", 1.0), 1, 2, "here"));
    }

    private static Row row(String name) {
        return new Row(name, TransferBenchmark.class, Metric.SPEED).compares(CQUEUE, List.of(ARRAY_BLOCKING));
    }
}
