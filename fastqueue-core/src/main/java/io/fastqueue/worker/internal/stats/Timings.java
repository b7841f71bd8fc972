package io.fastqueue.worker.internal.stats;

import java.util.List;
import java.util.stream.Stream;

/**
 * The sampled times of a listener or pipeline. They exist before its first start, and outlast every stop.
 *
 * @param calls the durations of each stage's calls, in the plan's order
 * @param latency the time that traced elements took through a pipeline. A listener traces none.
 */
public record Timings(List<Samples> calls, Samples latency) {

    /** Creates them for a number of stages. */
    public Timings(int stages) {
        this(Stream.generate(Samples::new).limit(stages).toList(), new Samples());
    }
}
