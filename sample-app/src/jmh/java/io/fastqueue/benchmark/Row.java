package io.fastqueue.benchmark;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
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
    final List<Headline> headlines = new ArrayList<>();

    /** What the row does, in Markdown. The report prints a text that several rows of a family have once. */
    final List<String> descriptions = new ArrayList<>();

    final Set<Enum<?>> contenders = new LinkedHashSet<>();
    private final ListMultimap<Enum<?>, Enum<?>> peers = ArrayListMultimap.create();
    int minWarmupMillis;
    int minMeasureMillis;
    boolean onNewJdk;
    boolean inQuickProfile;

    /** What sets the row apart from the others of its {@link Sweep}, or null if it shares no JVM. */
    @Nullable
    Setting setting;

    /** A headline shows the first of the metrics unless it names another. */
    Row(String name, Class<?> benchmark, Metric... metrics) {
        this.name = name;
        this.benchmark = benchmark;
        this.metrics = List.of(metrics);
    }

    Row with(String parameter, Object value) {
        parameters.put(parameter, value);
        return this;
    }

    Row describedAs(String sentences) {
        descriptions.add(sentences);
        return this;
    }

    /** Adds contenders that are compared with none. */
    Row showing(Enum<?>... others) {
        contenders.addAll(List.of(others));
        return this;
    }

    /** Adds a contender of ours, and further peers for it. */
    Row compares(Enum<?> ours, List<? extends Enum<?>> others) {
        return compares(List.of(ours), others);
    }

    Row compares(List<? extends Enum<?>> ours, List<? extends Enum<?>> others) {
        contenders.addAll(ours);
        contenders.addAll(others);
        ours.forEach(each -> peers.putAll(each, others));
        return this;
    }

    Row headline(String text, Enum<?> ours) {
        return headline(text, ours, metrics.get(0));
    }

    Row headline(String text, Enum<?> ours, Metric metric) {
        headlines.add(new Headline(text, ours, metric));
        return this;
    }

    Row inQuickProfile() {
        inQuickProfile = true;
        return this;
    }

    /** Sets the shortest warm-up and measurement that give this row a sound figure. */
    Row atLeast(int warmupMillis, int measureMillis) {
        minWarmupMillis = warmupMillis;
        minMeasureMillis = measureMillis;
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

    /** Returns what a contender is compared with, which is nothing for a peer. */
    List<Enum<?>> peersOf(Enum<?> contender) {
        return peers.get(contender);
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
