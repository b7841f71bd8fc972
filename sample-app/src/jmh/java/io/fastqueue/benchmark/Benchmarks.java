package io.fastqueue.benchmark;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * Runs the rows and prints the report. Each round of a {@link Sweep} gives every contender one fresh JVM, so that a slow spell of
 * the machine falls on all of them and not on every fork of one.
 */
@Command(
        name = "benchmarks",
        description = "Compares fastqueue with its peers. Progress goes to stderr, Markdown to stdout.",
        sortOptions = false)
public final class Benchmarks implements Callable<Integer> {

    static final List<Row> ROWS = Stream.of(
                    TargetRows.all(), BusyRows.all(), CpuRows.all(), DiskRows.all(), MatrixRows.all())
            .flatMap(List::stream)
            .toList();

    /** How long the rows of the targets, and those of the matrix, are measured. */
    @SuppressWarnings("ImmutableEnumChecker") // Timing is a record of ints.
    enum Profile {
        FULL(new Timing(5, 500, 400), new Timing(2, 400, 300)),
        QUICK(new Timing(1, 600, 600), new Timing(1, 400, 300));

        private final Timing targets;
        private final Timing matrix;

        Profile(Timing targets, Timing matrix) {
            this.targets = targets;
            this.matrix = matrix;
        }
    }

    /** The two kinds of rows. */
    enum Part {
        TARGETS,
        MATRIX
    }

    @Option(
            names = "--profile",
            description = "full (the default), or quick: one JVM each, and only targets 1 to " + Target.LAST_QUICK
                    + " unless rows are chosen.")
    Profile profile = Profile.FULL;

    @Option(names = "--part", description = "Only the rows of the targets, or of the matrix.")
    Part part;

    @Option(names = "--rows", description = "A regular expression to find in the names of rows, such as wait-1to8.")
    Pattern rows;

    @Option(names = "--contenders", description = "One to find in the names of contenders, such as CQueue|Mpmc.")
    Pattern contenders;

    @Option(names = "--record", description = "Replaces these rows' results in the docs, and then renders them.")
    boolean record;

    @Option(names = "--render", description = "Runs nothing, and rewrites the docs' tables and charts.")
    boolean render;

    @Option(names = "--list", description = "Runs nothing, and lists the rows.")
    boolean list;

    @Option(names = "--docs", description = "The folder of performance.md; docs by default.")
    Path folder = Path.of("docs");

    @Option(names = "--rounds", description = "Overrides the JVMs per contender and row.")
    Integer rounds;

    @Option(names = "--warmup", description = "Overrides the milliseconds of warm-up in each JVM.")
    Integer warmupMillis;

    @Option(names = "--measure", description = "Overrides the milliseconds of measurement in each JVM.")
    Integer measureMillis;

    @Mixin
    Forker forker = new Forker();

    @Option(names = "--help", usageHelp = true, description = "Shows this text.")
    boolean help;

    @Spec
    CommandSpec command;

    public static void main(String[] args) {
        System.setProperty("java.awt.headless", "true");
        System.exit(commandLine().execute(args));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Benchmarks()).setCaseInsensitiveEnumValuesAllowed(true);
    }

    @Override
    public Integer call() throws RunnerException, IOException {
        Docs docs = new Docs(folder, ROWS);
        if (render) {
            docs.render();
        } else if (list) {
            select().forEach(row -> System.out.printf("%-28s %s %s%n", row, timing(row), contenders(row)));
        } else {
            measure(select(), docs);
        }
        return 0;
    }

    private void measure(List<Row> chosen, Docs docs) throws RunnerException, IOException {
        if (record) {
            require(
                    contenders == null && !forker.altersRows(),
                    "--record takes whole, unaltered rows: drop --contenders, --param, --jvm-arg and --profiler");
            docs.page(); // A missing marker fails now, and not after the run.
        }
        Results results = new Results();
        long start = System.nanoTime();
        for (Sweep sweep : Sweep.of(chosen)) {
            if (sweep.first().onNewJdk && forker.newJdk == null) {
                System.err.println("Left out, for want of --jdk25: " + sweep.first());
                continue;
            }
            List<Fork> forks = measure(sweep, start);
            for (Row row : sweep.rows()) {
                results.replace(
                        row,
                        forks.stream()
                                .filter(fork -> fork.row().equals(row.name))
                                .toList());
                if (record) {
                    docs.record(row, results.of(row));
                }
            }
        }
        Report report = new Report(chosen, results);
        System.out.println(String.join("\n", report.figures(), report.targets(), report.matrix(), report.conditions()));
        if (record) {
            docs.render();
        }
    }

    private List<Fork> measure(Sweep sweep, long start) throws RunnerException {
        int lastRound = timing(sweep.first()).rounds();
        List<Fork> forks = new ArrayList<>();
        for (int round = 1; round <= lastRound; round++) {
            for (Enum<?> contender : contenders(sweep.first())) {
                for (Fork fork : forker.run(sweep, contender, this::timing)) {
                    forks.add(fork);
                    System.err.printf(
                            "%6.1f s  %-26s %d/%d  %-40s %s%n",
                            (System.nanoTime() - start) / 1e9, fork.row(), round, lastRound, contender, fork.figures());
                }
            }
        }
        return forks;
    }

    /** Returns the rows that the options choose. */
    List<Row> select() {
        boolean onlyQuick = profile == Profile.QUICK && part == null && rows == null;
        List<Row> chosen = ROWS.stream()
                .filter(row -> !onlyQuick || row.isQuick())
                .filter(row -> part == null || row.isTarget() == (part == Part.TARGETS))
                .filter(row -> matches(rows, row) && !contenders(row).isEmpty())
                .toList();
        require(!chosen.isEmpty(), "No row and contender match. The rows are " + ROWS);
        for (Row row : chosen) {
            Timing timing = timing(row);
            require(
                    timing.rounds() > 0 && timing.measureMillis() > 0 && timing.warmupMillis() >= 0,
                    "--rounds and --measure must be positive, and --warmup 0 or more");
            require(
                    row.parameterNames().containsAll(forker.overrides.keySet()),
                    "--param has " + forker.overrides.keySet() + ", but " + row + " takes " + row.parameterNames());
        }
        return chosen;
    }

    private List<Enum<?>> contenders(Row row) {
        return row.contenders.stream()
                .filter(contender -> matches(contenders, contender))
                .toList();
    }

    private static boolean matches(Pattern pattern, Object named) {
        return pattern == null || pattern.matcher(named.toString()).find();
    }

    Timing timing(Row row) {
        Timing usual = (row.isTarget() ? profile.targets : profile.matrix).fittedTo(row.need);
        int usualRounds = profile == Profile.FULL ? requireNonNullElse(row.fullRounds, usual.rounds()) : usual.rounds();
        return new Timing(
                requireNonNullElse(rounds, usualRounds),
                requireNonNullElse(warmupMillis, usual.warmupMillis()),
                requireNonNullElse(measureMillis, usual.measureMillis()));
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), message);
        }
    }
}
