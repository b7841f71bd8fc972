package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Evictable;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.format.RecordFormat.Encoded;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pushed element, until it is settled: acknowledged, unsendable, evicted or a leftover. If threads race to settle it, one
 * wins.
 */
public class Outgoing extends Evictable {

    private volatile @Nullable Encoded element;

    /** The object that was pushed, kept only until the byte budget has measured it. */
    @Nullable
    public Object unmeasured;

    /** What removes it from the disk, if it is there. */
    @Nullable
    Acknowledgment stored;

    /** The context of its push, if that comes from the disk and not with the element. */
    @Nullable
    Map<String, String> storedContext;

    /** Whether the broker has it. This is written before it is settled. */
    boolean acknowledged;

    // The sender's thread sets the rest when it takes the element.

    /** The {@link System#nanoTime()} of that. No two have the same, so it is also their order. */
    long takenAt;

    /** What it counts against the byte budget. */
    public long size;

    /** About what its record takes in a batch. */
    int recordBytes;

    public byte @Nullable [] key;

    /** The partition that {@link Lanes} has chosen for it. */
    public int partition;

    /** Its successor in a list of {@link Lanes}. */
    @Nullable
    public Outgoing next;

    Outgoing(Encoded element) {
        this.element = element;
    }

    /** Returns the element, or null once it is settled. */
    public final @Nullable Encoded element() {
        return element;
    }

    /** Returns the element to the first caller, and null to all others. */
    public final synchronized @Nullable Encoded settle() {
        Encoded content = element;
        element = null;
        return content;
    }

    /** Returns the headers of its record, given its element. */
    public final Map<String, String> headers(Encoded content) {
        return storedContext != null ? storedContext : content.context();
    }

    /** Hears that the broker has it. */
    void sent() {
        if (stored != null) {
            stored.done();
        }
    }

    /** Hears that it will not be sent. */
    void notSent(Reason reason, @Nullable Throwable error) {}

    @Override
    public final void evicted() {
        notSent(Reason.EVICTED, null);
    }
}
