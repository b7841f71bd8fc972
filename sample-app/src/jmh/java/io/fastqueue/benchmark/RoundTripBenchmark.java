package io.fastqueue.benchmark;

import org.openjdk.jmh.annotations.Param;

/** The time for one element to go to another thread and come back through a second queue. */
public class RoundTripBenchmark extends TrafficBenchmark {

    @Param("CQUEUE")
    public Contender contender;

    @Override
    Channel open(Tallies tallies) {
        Port there = contender.port(capacity);
        Port back = contender.port(capacity);
        return new Channel(
                tally -> {
                    long start = System.nanoTime();
                    there.put(tally.produce());
                    tally.consume(back.take());
                    latencies.recordValue(System.nanoTime() - start);
                },
                tally -> back.put(there.take()));
    }

    @Override
    void derive(Figures figures) {
        figures.trips = 1e6 * figures.speed;
    }
}
