package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.internal.backend.Acknowledgment;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Takes the records that cannot be handled. It calls {@link FetchedRecord#done} once it has stored a copy of one. */
public interface DeadLetterSink {

    /** Takes a record whose handler has failed for good. */
    void add(FetchedRecord fetched, ConsumerRecord<byte[], byte[]> record, Acknowledgment.Failure failure);

    /** Takes a record that cannot be decoded. */
    void addUnreadable(FetchedRecord fetched, ConsumerRecord<byte[], byte[]> record, Throwable error);
}
