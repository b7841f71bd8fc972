package io.fastqueue.benchmark;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Param;

/** Producers that push single elements to a listener or stage whose options have nothing to act on. */
public class SchedulerBenchmark extends TrafficBenchmark {

    /** Boxed beforehand, as a real element has its key in a field. */
    private static final Integer[] KEYS = IntStream.range(0, 4096).boxed().toArray(Integer[]::new);

    private static final Duration NEVER_REACHED = Duration.ofSeconds(30);
    private static final int RATE_NEVER_REACHED = 1_000_000;

    @Param("PLAIN")
    public Options contender;

    @Override
    Channel open(Tallies tallies) {
        IQueue<Message> queue = new CQueue<>(capacity);
        Handler<Message> handler = message -> tallies.own().consume(message);
        Listener.Builder<Message> listener = Listener.on(queue).concurrency(consumers);
        QueueConsumer<?> consumer = switch (contender) {
            case PLAIN -> listener.handle(handler);
            case KEYED -> listener.key(SchedulerBenchmark::key).handle(handler);
            case TIMEOUT -> listener.timeout(NEVER_REACHED).handle(handler);
            case ALL ->
                listener.key(SchedulerBenchmark::key)
                        .ratePerKey(RATE_NEVER_REACHED, RATE_NEVER_REACHED)
                        .timeout(NEVER_REACHED)
                        .retry(Retry.attempts(3))
                        .handle(handler);
            case KEYED_STAGE ->
                Pipeline.from("benchmark", queue)
                        .map(
                                "keyed",
                                message -> message,
                                stage -> stage.workers(consumers).key(SchedulerBenchmark::key))
                        .sink("sink", handler);
        };
        return Chains.started(queue, consumer);
    }

    private static Integer key(Message message) {
        return key(message.number);
    }

    /** Returns the key of the element with this number. */
    static Integer key(long number) {
        return KEYS[(int) number & (KEYS.length - 1)];
    }

    /** What is switched on. */
    public enum Options {
        PLAIN("Plain listener"),
        KEYED("With a key"),
        TIMEOUT("With a time-out"),
        ALL("With a key, its rate, a time-out and retries"),
        KEYED_STAGE("Keyed stage and sink");

        private final String label;

        Options(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
