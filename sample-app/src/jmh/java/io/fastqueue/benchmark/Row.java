package io.fastqueue.benchmark;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Param;

/** One comparison: a benchmark with fixed parameters, run for each of its contenders. */
final class Row {

    /** What {@code --rows} matches. Rows whose names share their first word share a table. */
    final String name;

    /** A class with one JMH benchmark, and a parameter {@code contender} of an enum type. */
    final Class<?> benchmark;

    final List<Metric> metrics;
    final Map<String, Object> parameters = new LinkedHashMap<>();
    final List<Target> targets = new ArrayList<>();
    final Set<Enum<?>> contenders = new LinkedHashSet<>();
    Timing need = new Timing(Integer.MAX_VALUE, 0, 0);
    boolean onNewJdk;

    /** What sets the row apart from the others of its {@link Sweep}, or null if it shares no JVM. */
    @Nullable
    Setting setting;

    /** The JVMs per contender in the full profile, or null for the usual number. */
    @Nullable
    Integer fullRounds;

    /** Targets are on the first of the metrics unless they name another. */
    Row(String name, Class<?> benchmark, Metric... metrics) {
        this.name = name;
        this.benchmark = benchmark;
        this.metrics = List.of(metrics);
    }

    Row with(String parameter, Object value) {
        parameters.put(parameter, value);
        return this;
    }

    /** Adds contenders that no target names. */
    Row showing(Enum<?>... others) {
        contenders.addAll(List.of(others));
        return this;
    }

    /** Demands that {@code ours} be {@code ratio} times better than the best of {@code peers}. */
    Row beats(int number, Enum<?> ours, double ratio, String group, List<? extends Enum<?>> peers) {
        return demands(new Target(number, metrics.get(0), ours, ratio, group, peers));
    }

    /** Demands a figure no worse than {@code level}. */
    Row reaches(int number, Enum<?> ours, Metric metric, double level) {
        return demands(new Target(number, metric, ours, level, "", List.of()));
    }

    Row demands(Target target) {
        targets.add(target);
        contenders.add(target.ours());
        contenders.addAll(target.peers());
        return this;
    }

    /** Sets the shortest warm-up and measurement that give this row a sound figure. */
    Row atLeast(int warmupMillis, int measureMillis) {
        need = new Timing(need.rounds(), warmupMillis, measureMillis);
        return this;
    }

    /** Says that one JVM is enough, as the figures do not depend on the JIT or the scheduler. */
    Row once() {
        need = new Timing(1, need.warmupMillis(), need.measureMillis());
        return this;
    }

    Row inRounds(int rounds) {
        fullRounds = rounds;
        return this;
    }

    /** Makes the row a step of a {@link Sweep}. */
    Row sweptAt(Setting setting) {
        this.setting = setting;
        return this;
    }

    Row onNewJdk() {
        onNewJdk = true;
        return this;
    }

    /** Returns whether the row belongs to one of the numbered targets. */
    boolean isTarget() {
        return targets.stream().anyMatch(target -> target.number() != Target.MATRIX);
    }

    /** Returns whether the quick profile runs the row. */
    boolean isQuick() {
        return targets.stream()
                .anyMatch(target -> target.number() != Target.MATRIX && target.number() <= Target.LAST_QUICK);
    }

    /** Returns a rate as the names of rows have it: 100, 10k or 3m. */
    static String abbreviated(int perSecond) {
        if (perSecond % 1_000_000 == 0) {
            return perSecond / 1_000_000 + "m";
        }
        return perSecond % 1000 == 0 ? perSecond / 1000 + "k" : String.valueOf(perSecond);
    }

    String family() {
        return name.split("-", 2)[0];
    }

    /** Returns the parameters that the benchmark takes, less those that the runner sets. */
    List<String> parameterNames() {
        Set<String> reserved =
                setting == null ? Set.of("contender", "steps") : Set.of("contender", "steps", "perSecond");
        return Arrays.stream(benchmark.getFields())
                .filter(field -> field.isAnnotationPresent(Param.class))
                .map(Field::getName)
                .filter(parameter -> !reserved.contains(parameter))
                .toList();
    }

    @Override
    public String toString() {
        return name;
    }
}
