package io.fastqueue.benchmark;

import java.util.concurrent.ThreadFactory;
import org.openjdk.jmh.annotations.Param;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Producers and consumers that run flat out. */
public class TransferBenchmark extends TrafficBenchmark {

    @Param("CQUEUE")
    public Contender contender;

    /** Elements per call. */
    @Param("1")
    public int batch;

    @Param("WAIT")
    public Calls calls;

    /** Bytes allocated with each element, beyond its own 24. */
    @Param("0")
    public int payloadBytes;

    /** Work per element, on each side. */
    @Param("0")
    public int workNanos;

    /** Whether the threads are virtual. */
    @Param("false")
    public boolean virtual;

    @Override
    Load load() {
        return new Load(producers, consumers, capacity, batch, calls);
    }

    @Override
    Tallies tallies() {
        return new Tallies(payloadBytes, workNanos, workNanos);
    }

    @Override
    ThreadFactory threads() {
        return virtual ? new VirtualThreadTaskExecutor().getVirtualThreadFactory() : super.threads();
    }

    @Override
    Channel open(Tallies tallies) {
        return contender.open(load(), tallies);
    }
}
