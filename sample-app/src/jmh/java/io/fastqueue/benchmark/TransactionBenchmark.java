package io.fastqueue.benchmark;

import com.google.common.util.concurrent.Uninterruptibles;
import io.fastqueue.IQueue;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import org.openjdk.jmh.annotations.Param;
import org.springframework.integration.transaction.PseudoTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One push per transaction. The manager has no resource, so the time is Spring's and the queue's. */
public class TransactionBenchmark extends TrafficBenchmark {

    @Param("MEMORY")
    public Target contender;

    private final TransactionTemplate transactions = new TransactionTemplate(new PseudoTransactionManager());

    @Override
    @SuppressWarnings("unchecked")
    Channel open(Tallies tallies) throws IOException {
        if (contender == Target.ARRAY_BLOCKING) {
            BlockingQueue<Order> queue = new ArrayBlockingQueue<>(capacity);
            Channel.Side producer =
                    sending(order -> putAfterCommit(queue, order), tallies).producer();
            return new Channel(producer, tally -> queue.take().deliver(tally));
        }
        Scratch folder = Scratch.create();
        Application application = new Application(
                contender == Target.DISK ? folder.declaredQueue() : List.of(Application.KEYS + "overflow=block"),
                new KafkaBenchmark.Single(tallies));
        IQueue<Order> queue = application.bean(IQueue.class);
        return sending(queue::push, tallies).closedBy(() -> {
            application.close();
            folder.delete();
        });
    }

    private Channel sending(Consumer<Order> push, Tallies tallies) {
        return Order.sending(
                order -> transactions.executeWithoutResult(status -> push.accept(order)), tallies, capacity);
    }

    private static void putAfterCommit(BlockingQueue<Order> queue, Order order) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                Uninterruptibles.putUninterruptibly(queue, order);
            }
        });
    }

    /** Where the pushes go. */
    public enum Target {
        MEMORY("In memory"),
        DISK("On disk, as JSON"),
        ARRAY_BLOCKING("ArrayBlockingQueue");

        private final String label;

        Target(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
