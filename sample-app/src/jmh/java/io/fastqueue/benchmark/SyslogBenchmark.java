package io.fastqueue.benchmark;

import static io.fastqueue.pipeline.StageOptions.DEFAULT_LINK_CAPACITY;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.sample.logs.SampleStages;
import java.util.List;
import org.openjdk.jmh.annotations.Param;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The sample's work: parse a line, keep the failed logins, count them. A line is delivered where its way ends. */
public class SyslogBenchmark extends TrafficBenchmark {

    @Param("PIPELINE")
    public Chain contender;

    private final SampleStages sample = new SampleStages();
    private Tally dropped;
    private Tally counted;

    private record Parsed(Message message, Object event) {}

    @Override
    Channel open(Tallies tallies) {
        dropped = tallies.add();
        counted = tallies.add();
        Load load = new Load(1, 3, capacity, 1, Calls.WAIT);
        return switch (contender) {
            case PIPELINE -> pipeline();
            case REACTOR -> reactor(load);
            default -> disruptor(load);
        };
    }

    private Parsed parse(Message message) {
        return new Parsed(message, sample.parse(message.number));
    }

    private boolean keep(Parsed line) {
        boolean kept = sample.isFailedLogin(line.event);
        if (!kept) {
            dropped.consume(line.message);
        }
        return kept;
    }

    private void count(Parsed line) {
        sample.count(line.event);
        counted.consume(line.message);
    }

    private Channel pipeline() {
        IQueue<Message> queue = new CQueue<>(capacity);
        return Chains.started(
                queue,
                Pipeline.from("benchmark", queue)
                        .map("parse", this::parse)
                        .filter("failed-logins", this::keep)
                        .sink("count", this::count));
    }

    /** The two light steps share the parser's thread, as Reactor's operators do unless told otherwise. */
    private Channel reactor(Load load) {
        Sinks.Many<Message> source = Chain.source(load);
        Scheduler thread = Schedulers.newSingle("stages", true);
        Disposable flow = source.asFlux()
                .publishOn(thread, DEFAULT_LINK_CAPACITY)
                .map(this::parse)
                .filter(this::keep)
                .subscribe(this::count);
        return Chain.emitting(source, load).closedBy(Disposables.composite(flow, thread)::dispose);
    }

    private Channel disruptor(Load load) {
        int maxBatch = Chain.maxBatch(load);
        return contender
                .ring(load)
                .thenSideBySide(maxBatch, List.of((slot, sequence, last) -> slot.result = parse(slot.message)))
                .thenSideBySide(maxBatch, List.of((slot, sequence, last) -> {
                    slot.result = keep((Parsed) slot.result) ? slot.result : null;
                }))
                .thenSideBySide(maxBatch, List.of((slot, sequence, last) -> {
                    if (slot.result instanceof Parsed line) {
                        count(line);
                    }
                }))
                .start();
    }
}
