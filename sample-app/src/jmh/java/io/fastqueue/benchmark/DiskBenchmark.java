package io.fastqueue.benchmark;

import java.io.IOException;
import org.openjdk.jmh.annotations.Param;

/** One producer, and a consumer that keeps up with it through files. */
public class DiskBenchmark extends TrafficBenchmark {

    @Param("LISTENER")
    public DiskContender contender;

    @Param("100")
    public int elementBytes;

    @Override
    Channel open(Tallies tallies) throws IOException {
        return contender.open(capacity, elementBytes, tallies).start();
    }
}
