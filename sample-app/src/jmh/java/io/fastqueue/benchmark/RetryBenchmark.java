package io.fastqueue.benchmark;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntFunction;
import org.openjdk.jmh.annotations.Param;

/** Producers that push single elements to a {@link FlakyHandler}. The {@code consumers} are its workers. */
public class RetryBenchmark extends TrafficBenchmark {

    @Param("LISTENER")
    public Retrier contender;

    /** Whether the elements of each key must be handled in order. */
    @Param("false")
    public boolean keyed;

    @Override
    Channel open(Tallies tallies) {
        FlakyHandler handler = new FlakyHandler(tallies);
        return switch (contender) {
            case LISTENER -> listener(handler);
            case ARRAY_BLOCKING -> peer(handler, ArrayBlockingQueue::new);
            case LINKED_BLOCKING -> peer(handler, LinkedBlockingQueue::new);
        };
    }

    private Channel listener(FlakyHandler handler) {
        IQueue<Message> queue = new CQueue<>(capacity);
        Listener.Builder<Message> listener = Listener.on(queue)
                .concurrency(consumers)
                .retry(new Retry(3, FlakyHandler.BACKOFF, FlakyHandler.BACKOFF));
        if (keyed) {
            listener.key(FlakyHandler::key);
        }
        return Chains.started(queue, listener.handle(handler));
    }

    private Channel peer(FlakyHandler handler, IntFunction<BlockingQueue<Message>> queues) {
        JdkRetries peer = new JdkRetries(handler, load(), queues);
        return keyed ? peer.keyed() : peer.unkeyed();
    }

    /** Who calls the handler, and retries. */
    public enum Retrier {
        LISTENER("Listener"),
        ARRAY_BLOCKING(Contender.ARRAY_BLOCKING.toString()),
        LINKED_BLOCKING(Contender.LINKED_BLOCKING.toString());

        private final String label;

        Retrier(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
