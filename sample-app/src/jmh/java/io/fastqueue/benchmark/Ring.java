package io.fastqueue.benchmark;

import com.lmax.disruptor.BatchEventProcessor;
import com.lmax.disruptor.BatchEventProcessorBuilder;
import com.lmax.disruptor.EventHandler;
import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import com.lmax.disruptor.WaitStrategy;
import com.lmax.disruptor.dsl.ProducerType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** An LMAX Disruptor with its stages. It declares a single producer where there is one. */
final class Ring {

    private final RingBuffer<Slot> ring;
    private final Load load;
    private final List<BatchEventProcessor<Slot>> processors = new ArrayList<>();
    private Sequence[] lastStage = {};

    Ring(WaitStrategy waitStrategy, Load load) {
        this.load = load;
        ProducerType producers = load.producers() == 1 ? ProducerType.SINGLE : ProducerType.MULTI;
        ring = RingBuffer.create(producers, Slot::new, load.capacity(), waitStrategy);
    }

    /**
     * Adds a stage. Its workers share the elements by sequence number, so the next stage sees them in order.
     *
     * @param maxBatch how many elements a worker passes before it lets the next stage see them
     */
    Ring then(int workers, int maxBatch, Consumer<Message> action) {
        return thenSideBySide(
                maxBatch,
                IntStream.range(0, workers)
                        .mapToObj(worker -> share(worker, workers, action))
                        .toList());
    }

    /** Adds handlers that each see every slot, on a thread each. */
    Ring thenSideBySide(int maxBatch, List<EventHandler<Slot>> handlers) {
        List<BatchEventProcessor<Slot>> stage = handlers.stream()
                .map(handler -> new BatchEventProcessorBuilder()
                        .setMaxBatchSize(maxBatch)
                        .build(ring, ring.newBarrier(lastStage), handler))
                .toList();
        processors.addAll(stage);
        lastStage = stage.stream().map(BatchEventProcessor::getSequence).toArray(Sequence[]::new);
        return this;
    }

    private static EventHandler<Slot> share(int worker, int workers, Consumer<Message> action) {
        if (workers == 1) {
            return (slot, sequence, last) -> action.accept(slot.message);
        }
        return (slot, sequence, last) -> {
            if (sequence % workers == worker) {
                action.accept(slot.message);
            }
        };
    }

    /** Starts the stages' threads. */
    Channel start() {
        ring.addGatingSequences(lastStage);
        processors.forEach(processor -> Traffic.DAEMONS.newThread(processor).start());
        return new Channel(publishing(ring, load.batch()))
                .closedBy(() -> processors.forEach(BatchEventProcessor::halt));
    }

    private static Channel.Side publishing(RingBuffer<Slot> ring, int batch) {
        int calls = Math.max(1, Load.RUN / batch);
        return tally -> {
            for (int i = 0; i < calls; i++) {
                long last = ring.next(batch);
                long first = last - batch + 1;
                for (long sequence = first; sequence <= last; sequence++) {
                    ring.get(sequence).message = tally.produce();
                }
                ring.publish(first, last);
            }
        };
    }

    static final class Slot {
        Message message;

        /** What a stage has made of the message, for the next. */
        Object result;
    }
}
