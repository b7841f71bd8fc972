package io.fastqueue.benchmark;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * One of our figures beside that of the best peer.
 *
 * @param ratio how many times better ours is, for costs as well as speeds
 */
record Comparison(Row row, Enum<?> ours, Metric metric, Enum<?> best, double ratio) {

    /** Returns nothing unless our contender and all of its peers have run, since a missing peer could be the best. */
    static Optional<Comparison> of(Row row, Enum<?> ours, Metric metric, Results results) {
        return of(row, ours, row.peersOf(ours), metric, results);
    }

    /** Compares with only these peers. */
    static Optional<Comparison> of(
            Row row, Enum<?> ours, List<? extends Enum<?>> peers, Metric metric, Results results) {
        if (!results.has(row, ours, metric) || !peers.stream().allMatch(peer -> results.has(row, peer, metric))) {
            return Optional.empty();
        }
        double figure = results.typical(row, ours, metric);
        return peers.stream()
                .map(peer -> new Comparison(
                        row, ours, metric, peer, metric.advantage(figure, results.typical(row, peer, metric))))
                .min(Comparator.comparingDouble(Comparison::ratio));
    }

    boolean isLost() {
        return ratio < 1;
    }
}
