package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.PushContext;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Envelope;
import java.nio.ByteBuffer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** A record from its decoding until it is finished. It is both the envelope of its element and the acknowledgment in that. */
public class FetchedRecord extends Envelope implements Acknowledgment {

    /** How far a record has come. */
    public enum State {
        /** In the inbox, or in a consumer's hands. */
        OPEN,
        /** On its way to the dead-letter topic. */
        DEAD_LETTERING,
        /** Taken out of the inbox unhandled, so it is never committed here, and is delivered again. */
        DROPPED,
        DONE
    }

    final OffsetTracker tracker;
    public final long offset;

    private final DeadLetterSink deadLetters;

    /** Used by one thread at a time: whichever a queue has passed the record to. */
    private @Nullable ConsumerRecord<byte[], byte[]> record;

    private volatile State state = State.OPEN;

    /** The element is null if the record is unreadable. */
    public FetchedRecord(
            @Nullable Object element,
            @Nullable PushContext context,
            ConsumerRecord<byte[], byte[]> record,
            OffsetTracker tracker,
            DeadLetterSink deadLetters) {
        super(element, context, null);
        this.record = record;
        this.offset = record.offset();
        this.tracker = tracker;
        this.deadLetters = deadLetters;
    }

    public State state() {
        return state;
    }

    /** Returns the key of an open record, in a form that can be compared, or null if it has none. */
    @Nullable
    ByteBuffer key() {
        return record == null || record.key() == null ? null : ByteBuffer.wrap(record.key());
    }

    @Override
    public Acknowledgment acknowledgment() {
        return this;
    }

    @Override
    public void done() {
        end(State.DONE);
    }

    @Override
    public boolean isStale() {
        return !tracker.isOwned();
    }

    void drop() {
        end(State.DROPPED);
    }

    /** Frees the bytes, the element and the context, since this object stays in its tracker until all older ones are done. */
    private void end(State last) {
        ConsumerRecord<byte[], byte[]> held = record;
        if (held != null) {
            record = null;
            fill(null, null);
            tracker.release(held);
            state = last;
        }
    }

    @Override
    public void failed(Failure failure) {
        ConsumerRecord<byte[], byte[]> held = record;
        if (held != null) {
            state = State.DEAD_LETTERING;
            deadLetters.add(this, held, failure);
        }
    }
}
