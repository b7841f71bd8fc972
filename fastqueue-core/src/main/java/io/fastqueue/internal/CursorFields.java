package io.fastqueue.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a {@link Cursor}. The <em>position</em> is the value that its owner advances: an index in a store, a
 * count of elements in a link, a total of bytes in {@code ByteLimiter}, or the bits of a double in a token bucket. The
 * <em>limit</em> is a cached bound on it. Only stores use the <em>segment</em>.
 */
abstract class CursorFields extends Padded {

    private static final VarHandle POSITION = handle(MethodHandles.lookup(), "position", long.class);
    private static final VarHandle LIMIT = handle(MethodHandles.lookup(), "limit", long.class);
    private static final VarHandle SEGMENT = handle(MethodHandles.lookup(), "segment", Segment.class);

    private volatile long position;
    private volatile long limit;
    private volatile @Nullable Segment segment;

    public final long position() {
        return position;
    }

    /** Compares and sets the position. */
    public final boolean move(long from, long to) {
        return POSITION.compareAndSet(this, from, to);
    }

    /** Adds to the position atomically, and returns its old value. */
    public final long add(long delta) {
        return (long) POSITION.getAndAdd(this, delta);
    }

    /** Adds without a fence, for a caller whose lock makes it the only writer. */
    public final void advanceAlone(long delta) {
        POSITION.setRelease(this, position + delta);
    }

    /** Returns what this side last learned of the other, which spares it a read of the other's cache line. */
    public final long limit() {
        return limit;
    }

    /** Racing writers may put back an older value, so a limit must be safe when stale. */
    public final void limit(long value) {
        LIMIT.setRelease(this, value);
    }

    @SuppressWarnings("NullAway") // set by the store's constructor
    final Segment segment() {
        return segment;
    }

    /** Compares and sets the segment. It does nothing if another thread has moved it first. */
    final void moveSegment(@Nullable Segment from, Segment to) {
        SEGMENT.compareAndSet(this, from, to);
    }
}
