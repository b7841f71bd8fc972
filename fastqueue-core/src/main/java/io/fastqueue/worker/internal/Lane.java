package io.fastqueue.worker.internal;

import io.fastqueue.internal.Envelope;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One key, and its elements that wait. It keeps the key's hash, so it is found even if a handler changes the key. */
final class Lane {

    enum State {
        /** Just made, for an element that is being routed. */
        NEW,
        /** Any worker may take from it. */
        READY,
        /** Some of its elements are in a call, or wait for a retry. */
        TAKEN,
        /** It waits for a token of its own or, if it is empty, for its bucket to fill. */
        THROTTLED
    }

    /** An element that waits. It is also in the list of all lanes' entries, in the order of their arrival. */
    static final class Entry {
        final Lane lane;
        final Object element;
        final long sequence;
        final long bytes;
        final @Nullable Envelope envelope;
        final Attempts attempts;
        final long serial;
        final long since;

        @Nullable
        Entry older;

        @Nullable
        Entry newer;

        private @Nullable Entry nextInLane;

        /** Takes a batch's next element. */
        Entry(Lane lane, Batch batch, long serial, long since) {
            this.lane = lane;
            this.element = batch.element(batch.position);
            this.sequence = batch.sequence(batch.position);
            this.bytes = batch.bytes(batch.position);
            this.envelope = batch.envelope(batch.position);
            this.attempts = batch.attempts(batch.position);
            this.serial = serial;
            this.since = since;
        }

        @Nullable
        Entry nextInLane() {
            return nextInLane;
        }

        void addTo(Batch batch) {
            batch.add(element, sequence, bytes, envelope);
            if (!attempts.isFresh()) {
                batch.setAttempts(batch.size - 1, 1, attempts);
            }
        }
    }

    State state = State.NEW;
    int size;

    /** How many of its elements are in the batch that has taken it. */
    int taken;

    /** The state of its token bucket: see {@link KeyRate}. */
    double fullAt = Double.NEGATIVE_INFINITY;

    /** While it is throttled: when that ends, by the {@link KeyRate}'s clock, and a number that breaks ties. */
    long wakeAt;

    long serial;

    private final @Nullable Object key;
    private final int hash;
    private @Nullable Entry first;
    private @Nullable Entry last;

    Lane(@Nullable Object key) {
        // Arrays, such as the bytes of an id, are equal by content.
        this.key = key;
        this.hash = key != null && key.getClass().isArray()
                ? Arrays.deepHashCode(new Object[] {key})
                : Objects.hashCode(key);
    }

    @Nullable
    Entry first() {
        return first;
    }

    void add(Entry entry) {
        if (last == null) {
            first = entry;
        } else {
            last.nextInLane = entry;
        }
        last = entry;
        size++;
    }

    Entry remove() {
        Entry entry = Objects.requireNonNull(first);
        first = entry.nextInLane;
        entry.nextInLane = null;
        if (first == null) {
            last = null;
        }
        size--;
        return entry;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Lane lane && hash == lane.hash && Objects.deepEquals(key, lane.key);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
