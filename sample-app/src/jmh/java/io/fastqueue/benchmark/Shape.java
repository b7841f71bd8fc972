package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.AGRONA_MPMC;
import static io.fastqueue.benchmark.Contender.AGRONA_MPSC;
import static io.fastqueue.benchmark.Contender.AGRONA_SPSC;
import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.LINKED_BLOCKING;
import static io.fastqueue.benchmark.Contender.MPSC;
import static io.fastqueue.benchmark.Contender.SPMC;
import static io.fastqueue.benchmark.Contender.SPSC;
import static io.fastqueue.benchmark.Contender.STDQUEUE;

import java.util.List;
import java.util.stream.Stream;

/** The threads on each side of a transfer. */
record Shape(int producers, int consumers) {

    static final Shape ONE_TO_ONE = new Shape(1, 1);
    static final Shape EIGHT_TO_ONE = new Shape(8, 1);
    static final Shape ONE_TO_EIGHT = new Shape(1, 8);
    static final Shape FOUR_TO_FOUR = new Shape(4, 4);

    static final List<Contender> OURS = List.of(CQUEUE, STDQUEUE);
    static final List<Contender> JDK = List.of(ARRAY_BLOCKING, LINKED_BLOCKING);

    /** Returns the shape that was applied to a row. */
    static Shape of(Row row) {
        return new Shape((int) row.parameters.get("producers"), (int) row.parameters.get("consumers"));
    }

    /** Returns a transfer with no contenders yet. */
    Row transfer(String prefix) {
        return applyTo(new Row(prefix + "-" + this, TransferBenchmark.class, Metric.SPEED));
    }

    /** Gives a row these threads. The more there are, the less of the processor the JIT gets, and the longer it needs. */
    Row applyTo(Row row) {
        return row.with("producers", producers)
                .with("consumers", consumers)
                .atLeast(Math.min(4000, 280 * (producers + consumers)), 0);
    }

    /** Returns a transfer that compares {@code CQueue} with the JDK's queues. */
    Row ofCQueue(String prefix) {
        return transfer(prefix).compares(CQUEUE, JDK);
    }

    /** Returns a transfer that compares both of our queues with the JDK's. */
    Row ofBothQueues(String prefix) {
        return transfer(prefix).compares(OURS, JDK);
    }

    /** Returns those that are correct in this shape. */
    List<Contender> supported(Contender... contenders) {
        return Stream.of(contenders)
                .filter(contender -> contender.supports(producers, consumers))
                .toList();
    }

    /** Returns the narrowest of JCTools' specialised queues, and of Agrona's, that is correct in this shape. */
    List<Contender> specialised() {
        return Stream.of(supported(SPSC, MPSC, SPMC), supported(AGRONA_SPSC, AGRONA_MPSC, AGRONA_MPMC))
                .flatMap(family -> family.stream().limit(1))
                .toList();
    }

    @Override
    public String toString() {
        return producers + "to" + consumers;
    }
}
