package io.fastqueue.benchmark;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Runs the rows and prints the report. */
@Command(
        name = "benchmarks",
        description = "Compares fastqueue with its peers. Progress goes to stderr, Markdown to stdout.",
        sortOptions = false)
public final class Benchmarks implements Callable<Integer> {

    static final List<Row> ROWS = Stream.of(
                    QueueRows.all(),
                    LoadRows.all(),
                    LimitRows.all(),
                    MemoryRows.all(),
                    ListenerRows.all(),
                    SchedulerRows.all(),
                    PipelineRows.all(),
                    CpuRows.all(),
                    BusyRows.all(),
                    DurableRows.all())
            .flatMap(List::stream)
            .toList();

    /** How long rows are measured, unless they need longer. */
    @SuppressWarnings("ImmutableEnumChecker") // Timing is a record of ints.
    enum Profile {
        FULL(new Timing(5, 500, 400)),
        QUICK(new Timing(1, 600, 600));

        private final Timing timing;

        Profile(Timing timing) {
            this.timing = timing;
        }
    }

    @Option(
            names = "--profile",
            description = "full (the default), or quick: one JVM each, and only the basic rows unless rows are chosen.")
    Profile profile = Profile.FULL;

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
    public Integer call() throws IOException {
        Docs docs = new Docs(folder, ROWS);
        if (render) {
            docs.render();
        } else if (list) {
            Sweep.of(select()).forEach(this::print);
        } else {
            return measure(select(), docs) ? 0 : 1;
        }
        return 0;
    }

    private void print(Sweep sweep) {
        for (Row row : sweep.rows()) {
            Timing timing = timing(row);
            System.out.printf(
                    "%-28s %2d JVMs %5d + %5d ms  %s%n",
                    row, rounds(sweep), timing.warmupMillis(), timing.measureMillis(), contenders(row));
        }
    }

    /** Returns whether every JVM succeeded. */
    private boolean measure(List<Row> chosen, Docs docs) throws IOException {
        if (record) {
            require(
                    contenders == null && !forker.altersRows(),
                    "--record takes whole, unaltered rows: drop --contenders, --param, --jvm-arg and --profiler");
            docs.pages(); // A missing marker fails now, and not after the run.
        }
        PrintWriter progress = command.commandLine().getErr();
        List<Row> runnable = new ArrayList<>();
        for (Row row : chosen) {
            if (row.onNewJdk && forker.newJdk == null) {
                progress.println("Left out, for want of --jdk25: " + row);
            } else {
                runnable.add(row);
            }
        }
        Session session = new Session(
                this::contenders, (sweep, contender) -> forker.run(sweep, contender, this::timing), progress);
        session.run(schedule(runnable), record ? docs::record : results -> {});
        Report report = new Report(chosen, session.results);
        System.out.println(String.join("\n", report.figures(), report.headlines(), report.conditions()));
        if (record) {
            docs.render();
        }
        session.failures.forEach(failure -> progress.println("Failed: " + failure));
        return session.failures.isEmpty();
    }

    List<Round> schedule(List<Row> chosen) {
        return Round.schedule(Sweep.of(chosen), this::rounds);
    }

    private int rounds(Sweep sweep) {
        return sweep.rows().stream().mapToInt(row -> timing(row).rounds()).max().orElseThrow();
    }

    /** Returns the rows that the options choose. */
    List<Row> select() {
        boolean onlyQuick = profile == Profile.QUICK && rows == null;
        List<Row> chosen = ROWS.stream()
                .filter(row -> !onlyQuick || row.inQuickProfile)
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
        Timing usual = profile.timing.fittedTo(row);
        return new Timing(
                requireNonNullElse(rounds, usual.rounds()),
                requireNonNullElse(warmupMillis, usual.warmupMillis()),
                requireNonNullElse(measureMillis, usual.measureMillis()));
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), message);
        }
    }
}
