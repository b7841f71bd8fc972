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

    /** Spreads the rounds of each sweep evenly over the run. */
    static List<Round> schedule(List<Sweep> sweeps, ToIntFunction<Sweep> rounds) {
        return sweeps.stream()
                .flatMap(sweep -> {
                    int last = rounds.applyAsInt(sweep);
                    return IntStream.rangeClosed(1, last).mapToObj(number -> new Round(sweep, number, last));
                })
                .sorted(Comparator.comparingDouble(Round::progress))
                .toList();
    }

    private double progress() {
        return (number - 1.0) / last;
    }
}
