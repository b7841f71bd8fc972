package io.fastqueue.disk.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Envelope;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A record in a consumer's hands: its element's envelope, and the acknowledgment in it. */
final class Delivery extends Envelope implements Acknowledgment {
    private final SegmentFile segment;
    private final int at;
    final int footprint;
    final int crashes;

    /** The dead letter that it replays, if any. */
    final @Nullable DeadLetterRecord replayed;

    /** The store's epoch when it was taken. It is changed once the delivery is settled, under the take lock. */
    int epoch;

    // Null once they are decoded.
    byte @Nullable [] attributes;
    byte @Nullable [] payload;

    private final DiskStore store;

    Delivery(DiskStore store, SegmentFile segment, int at, int crashes, @Nullable DeadLetterRecord replayed) {
        super(null, null, null);
        this.store = store;
        this.segment = segment;
        this.at = at;
        this.footprint = segment.after(at) - at;
        this.crashes = crashes;
        this.replayed = replayed;
    }

    /** Returns where its record is now. A dead letter moves, under the take lock, until its replay is settled. */
    SegmentFile segment() {
        return replayed == null ? segment : replayed.segment;
    }

    int at() {
        return replayed == null ? at : replayed.at;
    }

    void decoded(Object element, @Nullable PushContext context) {
        fill(element, context);
        attributes = null;
        payload = null;
    }

    @Override
    public Acknowledgment acknowledgment() {
        return this;
    }

    @Override
    public void done() {
        store.finish(this);
    }

    @Override
    public void failed(Failure failure) {
        store.deadLetter(this, failure);
    }

    @Override
    public boolean isStale() {
        return epoch != store.epoch();
    }

    @Override
    public boolean isReplay() {
        return replayed != null;
    }

    @Override
    public Set<String> remainingStages() {
        return replayed == null ? Set.of() : replayed.stages;
    }
}
