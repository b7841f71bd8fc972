package io.fastqueue.benchmark;

import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/**
 * One fresh JVM for each contender of a sweep, so that a slow spell of the machine falls on all of them.
 *
 * @param number from 1 to {@code last}
 */
record Round(Sweep sweep, int number, int last) {

    /**
     * Puts the rounds in the order in which a run that is cut short loses least: the first of every sweep, then the
     * further ones of the sweeps with priority, and then the rest. Within each group the sweeps advance evenly.
     */
    static List<Round> schedule(List<Sweep> sweeps, ToIntFunction<Sweep> rounds) {
        return sweeps.stream()
                .flatMap(sweep -> {
                    int last = rounds.applyAsInt(sweep);
                    return IntStream.rangeClosed(1, last).mapToObj(number -> new Round(sweep, number, last));
                })
                .sorted(Comparator.comparing(Round::canWait).thenComparingDouble(Round::progress))
                .toList();
    }

    private boolean canWait() {
        return number > 1 && sweep.rows().stream().noneMatch(Row::hasPriority);
    }

    private double progress() {
        return (number - 1.0) / last;
    }
}
