package io.fastqueue.spring.kafka.internal.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Map;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.AbstractConfig;

/**
 * The producer's settings that the sender applies itself, per partition, since Kafka's client applies them to all at once.
 *
 * @param batchBytes {@code batch.size}
 * @param bufferBytes {@code buffer.memory}
 * @param stallNanos how long a partition may take to answer before it counts as stalled
 * @param timeoutNanos {@code delivery.timeout.ms}
 */
record SenderSettings(int batchBytes, long bufferBytes, long stallNanos, long timeoutNanos) {

    private static final long STALL_MILLIS = 1000;

    /**
     * What the producer is given in their place. Its buffer is unlimited, since a full one would block the sends to every
     * partition. Its batches never expire, since the next batch could overtake an expired one. A send can then only wait for
     * metadata, and does so for a second at most.
     */
    static final Map<String, Object> OVERRIDES = Map.of(
            ProducerConfig.BUFFER_MEMORY_CONFIG,
            1L << 40,
            ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
            Integer.MAX_VALUE,
            ProducerConfig.MAX_BLOCK_MS_CONFIG,
            1000);

    static SenderSettings of(Map<String, Object> producerConfig) {
        AbstractConfig config = new AbstractConfig(ProducerConfig.configDef(), producerConfig, false);
        long stallMillis = config.getLong(ProducerConfig.LINGER_MS_CONFIG) + STALL_MILLIS;
        return new SenderSettings(
                config.getInt(ProducerConfig.BATCH_SIZE_CONFIG),
                config.getLong(ProducerConfig.BUFFER_MEMORY_CONFIG),
                MILLISECONDS.toNanos(stallMillis),
                MILLISECONDS.toNanos(Math.max(stallMillis, config.getInt(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG))));
    }
}
