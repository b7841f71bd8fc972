package io.fastqueue.spring.kafka.internal;

import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Acknowledgment;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** A fetched record on its way through this instance: its element's envelope, and the acknowledgment in it. */
final class Delivery extends Envelope implements Acknowledgment {

    /** How far a record has come. */
    enum State {
        /** In the inbox, or in a consumer's hands. */
        OPEN,
        /** On its way to the dead-letter topic. */
        BURYING,
        /** Taken out of the inbox unhandled, so it holds up the commit for good. */
        DROPPED,
        DONE
    }

    final Ledger ledger;
    final long offset;

    private final DeadLetterTopic deadLetters;

    /** Used by one thread at a time: whichever a queue has passed the delivery to. */
    private @Nullable ConsumerRecord<byte[], byte[]> record;

    private volatile State state = State.OPEN;

    /** Takes no element if the record is unreadable. */
    Delivery(
            @Nullable Object element,
            ConsumerRecord<byte[], byte[]> record,
            Ledger ledger,
            DeadLetterTopic deadLetters) {
        super(element, null, null);
        this.record = record;
        this.offset = record.offset();
        this.ledger = ledger;
        this.deadLetters = deadLetters;
    }

    State state() {
        return state;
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
        return !ledger.isOwned();
    }

    void drop() {
        end(State.DROPPED);
    }

    /** Lets go of the record and the element, since this stays in the ledger behind any older one that is stuck. */
    private void end(State last) {
        ConsumerRecord<byte[], byte[]> held = record;
        if (held != null) {
            record = null;
            open();
            ledger.release(held);
            state = last;
        }
    }

    @Override
    public void failed(String stage, int attempts, Throwable error) {
        ConsumerRecord<byte[], byte[]> held = record;
        if (held != null) {
            state = State.BURYING;
            deadLetters.add(this, held, stage, attempts, error);
        }
    }
}
