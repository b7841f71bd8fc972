package io.fastqueue.benchmark;

import static io.fastqueue.pipeline.StageOptions.DEFAULT_LINK_CAPACITY;

import com.lmax.disruptor.LiteBlockingWaitStrategy;
import com.lmax.disruptor.SleepingWaitStrategy;
import com.lmax.disruptor.WaitStrategy;
import com.lmax.disruptor.YieldingWaitStrategy;
import io.fastqueue.CQueue;
import java.util.List;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.concurrent.Queues;

/** The ways to join three {@link Stages}. Where a peer has buffers between stages, they are as large as our links. */
public enum Chain {
    PIPELINE("Pipeline"),
    LMAX_LITE_BLOCKING("LMAX Disruptor, lite blocking"),
    LMAX_SLEEPING("LMAX Disruptor, sleeping"),
    LMAX_YIELDING("LMAX Disruptor, yielding"),
    REACTOR("Reactor publishOn"),
    ARRAY_BLOCKING("ArrayBlockingQueue chain");

    static final List<Chain> DISRUPTORS = List.of(LMAX_LITE_BLOCKING, LMAX_SLEEPING, LMAX_YIELDING);

    private final String label;

    Chain(String label) {
        this.label = label;
    }

    Channel open(Stages stages, Load load) {
        return switch (this) {
            case PIPELINE -> Chains.pipeline(stages, new CQueue<>(load.capacity()));
            case REACTOR -> reactor(stages, load);
            case ARRAY_BLOCKING -> Chains.queues(stages, load);
            default -> disruptor(ring(load), stages, load);
        };
    }

    /** Returns the ring of a Disruptor, with no stages yet. */
    Ring ring(Load load) {
        WaitStrategy waitStrategy = switch (this) {
            case LMAX_LITE_BLOCKING -> new LiteBlockingWaitStrategy();
            case LMAX_SLEEPING -> new SleepingWaitStrategy();
            case LMAX_YIELDING -> new YieldingWaitStrategy();
            default -> throw new IllegalArgumentException(label + " takes no part in this row");
        };
        return new Ring(waitStrategy, load);
    }

    /** Without a bound on its batches, a slow stage of a ring would pass on all of it at once, a few times a second. */
    static int maxBatch(Load load) {
        return load.capacity() / 8;
    }

    private static Channel disruptor(Ring ring, Stages stages, Load load) {
        int maxBatch = maxBatch(load);
        return ring.then(1, maxBatch, stages::first)
                .then(stages.workers(), maxBatch, stages::middle)
                .then(1, maxBatch, stages::last)
                .start();
    }

    /** Returns where a producer puts messages for Reactor. */
    static Sinks.Many<Message> source(Load load) {
        return Sinks.unsafe()
                .many()
                .unicast()
                .onBackpressureBuffer(Queues.<Message>get(load.capacity()).get());
    }

    static Channel emitting(Sinks.Many<Message> source, Load load) {
        return new Channel(
                Channels.retrying(message -> source.tryEmitNext(message).isSuccess(), load.idle()));
    }

    private static Channel reactor(Stages stages, Load load) {
        Sinks.Many<Message> source = source(load);
        Scheduler first = Schedulers.newSingle("first", true);
        Scheduler middle = Schedulers.newParallel("middle", stages.workers(), true);
        Scheduler last = Schedulers.newSingle("last", true);
        Flux<Message> head =
                source.asFlux().publishOn(first, DEFAULT_LINK_CAPACITY).map(stages::first);
        Flux<Message> body = stages.workers() == 1
                ? head.publishOn(middle, DEFAULT_LINK_CAPACITY).map(stages::middle)
                : head.flatMapSequential(message ->
                        Mono.fromCallable(() -> stages.middle(message)).subscribeOn(middle));
        Disposable flow = body.publishOn(last, DEFAULT_LINK_CAPACITY).subscribe(stages::last);
        return emitting(source, load).closedBy(Disposables.composite(flow, first, middle, last)::dispose);
    }

    @Override
    public String toString() {
        return label;
    }
}
