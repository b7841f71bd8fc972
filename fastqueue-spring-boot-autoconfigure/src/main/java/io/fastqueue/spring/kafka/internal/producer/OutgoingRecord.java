package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.internal.Evictable;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An encoded element, from its push until it is <em>settled</em>: acknowledged by the broker, kept as unsendable, evicted, or
 * handed over at a shutdown. If several threads try to settle it, one of them wins.
 */
public class OutgoingRecord extends Evictable {

    /** Null once the record is settled. */
    private volatile byte @Nullable [] value;

    /** Null until it is computed, and for a queue without a key. */
    byte @Nullable [] key;

    /** The context of the push: its trace and MDC. */
    Map<String, String> headers;

    /** The object that was pushed, kept only until the byte budget has measured it. */
    @Nullable
    Object unmeasured;

    /** Whether the broker has the record. This is written before the record is settled. */
    boolean acknowledged;

    // The sender's thread sets the other fields, once it has taken the record from the local queue.

    /** Removes the record from the disk. Null if the local queue is in memory. */
    @Nullable
    Acknowledgment stored;

    /** The {@link System#nanoTime()} when it was taken. No two records have the same, so this is also their order. */
    long takenAt;

    /** What the element counts against the local queue's byte budget. */
    long budgetBytes;

    /** About how much room the record takes in one of the producer's batches. */
    int recordBytes;

    /** The partition that {@link PartitionBuffers} has chosen. */
    int partition;

    /** The next record in the same list of {@link PartitionBuffers}. */
    @Nullable
    OutgoingRecord next;

    OutgoingRecord(byte @Nullable [] key, byte[] value, Map<String, String> headers) {
        this.key = key;
        this.value = value;
        this.headers = headers;
    }

    /** Returns the encoded element, or null once the record is settled. */
    final byte @Nullable [] value() {
        return value;
    }

    /** Returns the encoded element of a record that is known not to be settled. */
    public final byte[] requireValue() {
        return Objects.requireNonNull(value);
    }

    /** Settles the record. Returns its value to the first caller, and null to all others. */
    final synchronized byte @Nullable [] settle() {
        byte[] last = value;
        value = null;
        return last;
    }

    /** Called when the broker has acknowledged the record. */
    void sent() {
        if (stored != null) {
            stored.done();
        }
    }

    /** Called when the record is settled in any other way. */
    void notSent(Reason reason, @Nullable Throwable error) {}

    @Override
    public final void evicted() {
        notSent(Reason.EVICTED, null);
    }
}
