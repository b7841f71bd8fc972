package io.fastqueue.benchmark;

import org.openjdk.jmh.annotations.Param;

/** Producers that push single elements flat out along a {@link Route}. */
public class FlowBenchmark extends TrafficBenchmark {

    @Param("CQUEUE")
    public Route contender;

    @Override
    Channel open(Tallies tallies) {
        return contender.open(
                load(),
                port -> port.channel().producer(),
                message -> tallies.own().consume(message));
    }
}
