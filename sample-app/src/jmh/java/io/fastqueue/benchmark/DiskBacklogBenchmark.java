package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Writes a backlog and then reads it. Each element counts once, over the time of both. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class DiskBacklogBenchmark {

    @Param("LISTENER")
    public DiskContender contender;

    @Param("100")
    public int elementBytes;

    /** Of elements, without what a contender stores beside them. */
    @Param("2048")
    public int megabytes;

    /** A virtual machine's first use of a page of memory costs ten times as much, which would fall on whoever runs first. */
    @Setup
    public void warmThePageCache() throws IOException {
        Scratch folder = Scratch.create();
        byte[] megabyte = new byte[1 << 20];
        try (OutputStream out = Files.newOutputStream(folder.path().resolve("zeros"))) {
            for (int i = 0; i < 2 * megabytes; i++) {
                out.write(megabyte);
            }
        }
        folder.delete();
    }

    @Benchmark
    public void writeThenRead(Figures figures) throws Exception {
        Tallies tallies = new Tallies();
        DiskContender.Sides sides = contender.open(IQueue.MAX_CAPACITY, elementBytes, tallies);
        Tally writer = tallies.add();
        long start = System.nanoTime();
        while (writer.produced() * elementBytes < (long) megabytes << 20) {
            sides.producer().run(writer);
        }
        Channel reading = sides.start();
        while (tallies.sum(Tally::delivered) < writer.produced()) {
            if (System.nanoTime() - start > TimeUnit.MINUTES.toNanos(10)) {
                throw new TimeoutException("The backlog was not delivered");
            }
            Thread.sleep(1);
        }
        figures.speed = 1e3 * (double) writer.produced() / (double) (System.nanoTime() - start);
        reading.close().run();
        if (tallies.sum(Tally::balance) != 0) {
            throw new IllegalStateException("What was read is not what was written");
        }
    }
}
