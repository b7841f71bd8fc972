package io.fastqueue.benchmark;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.openjdk.jmh.runner.RunnerException;

/** Runs rounds one after another, and hands on the results after each. A JVM that fails costs only its own figures. */
final class Session {

    /** Measures one contender in a fresh JVM. */
    interface Jvm {
        List<Fork> run(Sweep sweep, Enum<?> contender) throws RunnerException;
    }

    /** Takes all that the session has measured so far. */
    interface Checkpoint {
        void save(Results results) throws IOException;
    }

    final Results results = new Results();

    /** The JVMs that failed. */
    final List<String> failures = new ArrayList<>();

    private final Function<Row, List<Enum<?>>> contenders;
    private final Jvm jvm;
    private final PrintWriter progress;
    private final long start = System.nanoTime();

    Session(Function<Row, List<Enum<?>>> contenders, Jvm jvm, PrintWriter progress) {
        this.contenders = contenders;
        this.jvm = jvm;
        this.progress = progress;
    }

    void run(List<Round> rounds, Checkpoint checkpoint) throws IOException {
        for (Round round : rounds) {
            contenders.apply(round.sweep().first()).forEach(contender -> run(round, contender));
            checkpoint.save(results);
        }
    }

    private void run(Round round, Enum<?> contender) {
        try {
            for (Fork fork : jvm.run(round.sweep(), contender)) {
                results.add(fork);
                log(round, fork.row(), contender, fork.figures());
            }
        } catch (RunnerException | RuntimeException failure) {
            Row row = round.sweep().first();
            failures.add(row + ", " + contender + ", round " + round.number());
            log(round, row.name, contender, "FAILED");
            failure.printStackTrace(progress);
        }
        progress.flush();
    }

    private void log(Round round, String row, Enum<?> contender, Object outcome) {
        progress.printf(
                "%6.1f s  %-26s %d/%d  %-40s %s%n",
                elapsed().toMillis() / 1e3, row, round.number(), round.last(), contender, outcome);
    }

    private Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - start);
    }
}
