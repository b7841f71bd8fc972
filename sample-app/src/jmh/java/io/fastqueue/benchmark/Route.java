package io.fastqueue.benchmark;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;

/** The ways from a push to a handler on another thread: a bare queue, a listener, or three light {@link Stages}. */
public enum Route {
    CQUEUE(Contender.CQUEUE.toString()),
    LISTENER("Listener"),
    ARRAY_BLOCKING(Contender.ARRAY_BLOCKING.toString()),
    LINKED_BLOCKING(Contender.LINKED_BLOCKING.toString()),
    PIPELINE(Chain.PIPELINE.toString()),
    ARRAY_CHAIN(Chain.ARRAY_BLOCKING.toString());

    private final String label;

    Route(String label) {
        this.label = label;
    }

    /** Compares our listener with the JDK's queues. */
    static Row compareIn(Row row) {
        return row.compares(LISTENER, List.of(ARRAY_BLOCKING, LINKED_BLOCKING));
    }

    /** Returns a channel from the loop that {@code producer} makes for its queue to {@code handler}. */
    Channel open(Load load, Function<Port, Channel.Side> producer, Consumer<Message> handler) {
        int capacity = load.capacity();
        Stages stages = new Stages(0, 0, 0, 1, handler);
        return switch (this) {
            case CQUEUE, ARRAY_BLOCKING, LINKED_BLOCKING -> {
                Port port = Contender.valueOf(name()).port(capacity);
                yield new Channel(producer.apply(port), taking(port, handler));
            }
            case LISTENER -> {
                IQueue<Message> queue = new CQueue<>(capacity);
                Listener<Message> listener =
                        Listener.on(queue).concurrency(load.consumers()).handle(handler::accept);
                listener.start();
                yield new Channel(producer.apply(new Port.Fast(queue)))
                        .closedBy(() -> listener.stop(Duration.ofSeconds(10)));
            }
            case PIPELINE -> {
                IQueue<Message> queue = new CQueue<>(capacity);
                yield Chains.pipeline(stages, queue).producedBy(producer.apply(new Port.Fast(queue)));
            }
            case ARRAY_CHAIN -> {
                BlockingQueue<Message> queue = new ArrayBlockingQueue<>(capacity);
                yield Chains.queues(stages, queue).producedBy(producer.apply(new Port.Blocking(queue)));
            }
        };
    }

    /** Returns the loop of a consumer thread. */
    static Channel.Side taking(Port port, Consumer<Message> handler) {
        return tally -> {
            for (int i = 0; i < Load.RUN; i++) {
                handler.accept(port.take());
            }
        };
    }

    @Override
    public String toString() {
        return label;
    }
}
