package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import java.util.Arrays;
import java.util.Locale;

/** What the sample measures. */
public enum Scenario {
    SPSC,
    MPSC,
    SPMC,
    MPMC,
    BULK,
    HIGH_CONTENTION,
    RATE_LIMITED,
    PIPELINE,
    MEMORY;

    private static final int CAPACITY = 131_072;

    /** Returns the scenario whose {@link #toString} is {@code name}. */
    public static Scenario named(String name) {
        return Arrays.stream(values())
                .filter(scenario -> scenario.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "There is no scenario '" + name + "'; choose from " + Arrays.toString(values())));
    }

    /** Returns the load, with {@code threads} on each side that has several. */
    Load load(int threads) {
        return switch (this) {
            case SPSC, PIPELINE, MEMORY -> new Load(1, 1, CAPACITY, 1, Calls.WAIT);
            case MPSC -> new Load(threads, 1, CAPACITY, 1, Calls.WAIT);
            case SPMC, RATE_LIMITED -> new Load(1, threads, CAPACITY, 1, Calls.WAIT);
            case MPMC -> new Load(threads, threads, CAPACITY, 1, Calls.WAIT);
            case BULK -> new Load(threads, threads, CAPACITY, 256, Calls.WAIT);
            case HIGH_CONTENTION -> new Load(4 * threads, 4 * threads, IQueue.MIN_CAPACITY, 1, Calls.WAIT);
        };
    }

    Channel open(Candidate queue, Load load, Tallies tallies) {
        return switch (this) {
            case RATE_LIMITED -> queue.rateLimited(load, 100_000, 1000);
            case PIPELINE -> queue.pipeline(load, new Stages(0, 0, 0, 1, tallies.add()::consume));
            default -> queue.transfer(load);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
