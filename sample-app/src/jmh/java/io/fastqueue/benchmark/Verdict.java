package io.fastqueue.benchmark;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a target came out, by medians unless it asks for our slowest JVM.
 *
 * @param best the best peer, or null for a target without peers
 * @param ratio how many times better ours is than that peer, or else than the target's level
 * @param complete whether all of the target's peers have run
 */
record Verdict(Row row, Target target, @Nullable Enum<?> best, double ratio, boolean complete) {

    /** Returns a verdict for each target that has our figure and, if it has peers, one of theirs. */
    static List<Verdict> all(List<Row> rows, Results results) {
        return rows.stream()
                .flatMap(row -> row.targets.stream().flatMap(target -> of(row, target, results).stream()))
                .toList();
    }

    private static Optional<Verdict> of(Row row, Target target, Results results) {
        Metric metric = target.metric();
        if (!results.has(row, target.ours(), metric)) {
            return Optional.empty();
        }
        double ours = target.bySlowest()
                ? results.worst(row, target.ours(), metric)
                : results.median(row, target.ours(), metric);
        if (target.peers().isEmpty()) {
            return Optional.of(new Verdict(row, target, null, metric.advantage(ours, target.level()), true));
        }
        boolean complete = target.peers().stream().allMatch(peer -> results.has(row, peer, metric));
        return target.peers().stream()
                .filter(peer -> results.has(row, peer, metric))
                .map(peer -> new Verdict(
                        row, target, peer, metric.advantage(ours, results.median(row, peer, metric)), complete))
                .min(Comparator.comparingDouble(Verdict::ratio));
    }

    /** Keeps, of the verdicts on one demand in the rows of one family, the one that does worst against its goal. */
    static List<Verdict> worstOfEachFamily(List<Verdict> verdicts) {
        BinaryOperator<Verdict> worse = BinaryOperator.minBy(Comparator.comparingDouble(Verdict::margin));
        return List.copyOf(verdicts.stream()
                .collect(Collectors.toMap(Verdict::demand, verdict -> verdict, worse, LinkedHashMap::new))
                .values());
    }

    private List<Object> demand() {
        return List.of(row.family(), target.number(), target.metric(), target.ours(), target.group());
    }

    private double margin() {
        return best == null ? ratio : ratio / target.level();
    }

    boolean reached() {
        return margin() >= 1;
    }

    boolean inMatrix() {
        return target.number() == Target.MATRIX;
    }
}
