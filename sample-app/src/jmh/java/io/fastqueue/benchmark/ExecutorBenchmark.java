package io.fastqueue.benchmark;

import org.openjdk.jmh.annotations.Param;

/** Producers that hand tasks to a Spring executor. The {@code consumers} are its workers. */
public class ExecutorBenchmark extends TrafficBenchmark {

    @Param("QUEUE")
    public Pool contender;

    /** The work of one task. */
    @Param("0")
    public int workNanos;

    @Override
    Tallies tallies() {
        return new Tallies(0, 0, workNanos);
    }

    @Override
    Channel open(Tallies tallies) {
        return contender.open(load(), tallies);
    }
}
