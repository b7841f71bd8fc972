package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.Clients;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

/**
 * One of the sender's Kafka producers, from its creation until it is closed.
 *
 * <p>The producer is idempotent and never gives a record up, so what it has written to a partition is always a prefix of what
 * it was given. It <em>retires</em> when a partition has been silent for the delivery timeout, or when the number of partitions
 * changes. It is then given no more records, and is closed once the partitions that still answer have answered. An error that
 * is not a record's fault, such as a missing permission, ends it at once. Either way, the next producer sends the rest again.
 *
 * <p>Only {@link #fail} may be called from another thread than the sender's.
 */
final class ProducerSession implements AutoCloseable {

    private final String topic;
    private final PartitionBuffers buffers;
    private final DefaultKafkaProducerFactory<byte[], byte[]> factory;
    final Producer<byte[], byte[]> producer;
    final SenderSettings settings;
    private boolean retiring;
    private volatile @Nullable Exception failure;

    ProducerSession(Clients clients, PartitionBuffers buffers) {
        this.topic = clients.route().topic();
        this.buffers = buffers;
        this.settings = SenderSettings.of(clients.producerSettings("sender", Map.of()));
        this.factory = clients.producer("sender", SenderSettings.OVERRIDES);
        this.producer = factory.createProducer();
    }

    /** Returns the topic's partitions, or none if the producer cannot find them within a second. */
    List<PartitionInfo> partitions() {
        try {
            return producer.partitionsFor(topic);
        } catch (TimeoutException noBrokerOrNoTopic) {
            return List.of(); // the topic's monitor reports which of the two it is
        }
    }

    /**
     * Tells the buffers which partitions have a leader, and retires the producer if that is due. Returns false if the
     * partitions are unknown just now, in which case a send would fail.
     */
    boolean checkPartitions(long now) {
        List<PartitionInfo> partitions = partitions();
        retiring |= !buffers.silentFor(settings.timeoutNanos(), now).isEmpty();
        retiring |= !partitions.isEmpty() && !buffers.updateLeaders(partitions);
        return !partitions.isEmpty();
    }

    boolean isRetiring() {
        return retiring;
    }

    /** Returns whether the producer has retired and has no more answers to wait for. */
    boolean isFinished() {
        return retiring && buffers.isQuiet(System.nanoTime());
    }

    /** Notes an error that ends this producer. The first one counts. */
    void fail(Exception error) {
        if (failure == null) {
            failure = error;
        }
    }

    void throwIfFailed() throws Exception {
        Exception error = failure;
        if (error != null) {
            throw error;
        }
    }

    /** Closes the producer at once, which fails all that it has in flight. */
    @Override
    public void close() {
        RetryingThread.close(factory::reset);
    }
}
