package io.fastqueue.benchmark;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.math3.util.Precision;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import oshi.SystemInfo;
import picocli.CommandLine.Option;

/** Runs one contender of one sweep in a fresh JVM, through JMH. */
final class Forker {

    private static final List<String> JVM_ARGS = List.of(
            "-XX:+UseG1GC",
            "-Xms1g",
            "-Xmx1g",
            "-XX:+AlwaysPreTouch",
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", // for Agrona
            // For Chronicle Queue.
            "-Dchronicle.analytics.disable=true",
            "-Dchronicle.announcer.disable=true",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
            "--add-opens=java.base/java.io=ALL-UNNAMED",
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
            "-Djol.magicFieldOffset=true",
            "-Djol.skipDynamicAttach=true",
            "-Djol.skipHotspotSAAttach=true");

    /** How far an iteration may overrun before JMH interrupts it, so that a stuck JVM does not use up a run's time. */
    private static final long PATIENCE_MILLIS = 120_000;

    @Option(names = "--jdk25", description = "The home of JDK 25. Without it, the rows that need it are left out.")
    Path newJdk;

    @Option(names = "--param", description = "Overrides a parameter, such as capacity, payloadBytes or workNanos.")
    Map<String, String> overrides = new LinkedHashMap<>();

    @Option(names = "--jvm-arg", description = "A further argument for the measured JVMs.")
    List<String> extraJvmArgs = new ArrayList<>();

    @Option(names = "--profiler", description = "A JMH profiler, such as gc or stack. Implies --verbose.")
    List<String> profilers = new ArrayList<>();

    @Option(names = "--verbose", description = "Shows JMH's own output.")
    boolean verbose;

    private final String machine = "%s, %d cores"
            .formatted(
                    new SystemInfo()
                            .getHardware()
                            .getProcessor()
                            .getProcessorIdentifier()
                            .getName()
                            .strip(),
                    Runtime.getRuntime().availableProcessors());

    /** Returns whether an option changes what a row measures. */
    boolean altersRows() {
        return !overrides.isEmpty() || !extraJvmArgs.isEmpty() || !profilers.isEmpty();
    }

    /** Returns what the JVM measured for each of the sweep's rows, in their order. */
    List<Fork> run(Sweep sweep, Enum<?> contender, Function<Row, Timing> timings) throws RunnerException {
        Timing timing = timings.apply(sweep.first());
        ChainedOptionsBuilder options = options(sweep.first(), contender, timing)
                .measurementIterations(sweep.rows().size());
        List<Step> steps = sweep.steps(timings);
        if (!steps.isEmpty()) {
            options.param("steps", Step.format(steps));
        }
        RunResult run = new Runner(options.build()).runSingle();
        String conditions = machine + ", JDK " + run.getParams().getJdkVersion();
        Iterator<IterationResult> iterations =
                run.getAggregatedResult().getIterationResults().iterator();
        List<Fork> forks = new ArrayList<>();
        for (Row row : sweep.rows()) {
            forks.add(new Fork(
                    row.name,
                    contender.name(),
                    figures(row, iterations.next()),
                    timing.warmupMillis(),
                    timings.apply(row).measureMillis(),
                    conditions));
        }
        return forks;
    }

    private ChainedOptionsBuilder options(Row row, Enum<?> contender, Timing timing) {
        List<String> jvmArgs = new ArrayList<>(JVM_ARGS);
        jvmArgs.addAll(extraJvmArgs);
        ChainedOptionsBuilder options = new OptionsBuilder()
                .include(Pattern.quote(row.benchmark.getName() + "."))
                .param("contender", contender.name())
                .forks(1)
                .jvmArgs(jvmArgs.toArray(String[]::new))
                .warmupIterations(0) // TrafficBenchmark spends the warm-up time itself.
                .warmupTime(TimeValue.milliseconds(timing.warmupMillis()))
                .measurementTime(TimeValue.milliseconds(timing.measureMillis()))
                .timeout(TimeValue.milliseconds(timing.warmupMillis() + timing.measureMillis() + PATIENCE_MILLIS))
                .shouldFailOnError(true)
                .verbosity(verbose || !profilers.isEmpty() ? VerboseMode.NORMAL : VerboseMode.SILENT);
        if (row.onNewJdk) {
            options.jvm(newJdk.resolve("bin").resolve("java").toString())
                    .jvmArgsAppend("--sun-misc-unsafe-memory-access=allow"); // for JMH
        }
        Map<String, Object> parameters = new LinkedHashMap<>(row.parameters);
        parameters.putAll(overrides);
        parameters.forEach((name, value) -> options.param(name, value.toString()));
        profilers.forEach(options::addProfiler);
        return options;
    }

    private static Map<String, Double> figures(Row row, IterationResult iteration) {
        Map<String, Double> figures = new LinkedHashMap<>();
        for (Metric metric : row.metrics) {
            double score = iteration.getSecondaryResults().get(metric.key()).getScore();
            figures.put(metric.key(), Precision.round(score, 4));
        }
        return figures;
    }
}
