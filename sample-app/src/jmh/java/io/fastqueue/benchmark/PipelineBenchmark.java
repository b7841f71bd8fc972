package io.fastqueue.benchmark;

import org.openjdk.jmh.annotations.Param;

/** One producer that pushes single elements into three {@link Stages}, each on its own threads. */
public class PipelineBenchmark extends TrafficBenchmark {

    @Param("PIPELINE")
    public Chain contender;

    /** Work per element in each stage. */
    @Param("0")
    public int workNanos;

    /** Further work in the middle stage. */
    @Param("0")
    public int middleNanos;

    /** How long the middle stage sleeps per element. */
    @Param("0")
    public int blockNanos;

    /** The threads of the middle stage, whose results stay in order. */
    @Param("1")
    public int workers;

    @Override
    Tallies tallies() {
        return new Tallies(0, 0, workNanos);
    }

    @Override
    Channel open(Tallies tallies) {
        if (producers != 1) {
            throw new IllegalArgumentException("The pipelines take one producer, but there are " + producers);
        }
        Stages stages = new Stages(
                Work.tokens(workNanos),
                Work.tokens(workNanos + middleNanos),
                blockNanos,
                workers,
                tallies.add()::consume);
        // The stages' threads count when the producer decides whether to spin.
        return contender.open(stages, new Load(1, workers + 2, capacity, 1, Calls.WAIT));
    }
}
