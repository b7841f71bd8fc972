package io.fastqueue.internal.backend;

import java.time.Instant;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The envelope of an element whose push has given it a key or a due time. The queue's front fills it before it is shared. */
public final class Stamped extends Envelope {
    /** The queue's key function, or null if the push knew none. */
    public @Nullable Function<Object, ? extends @Nullable Object> keyedBy;

    /** What that has returned, which may be null. */
    public @Nullable Object key;

    /** The limit that it counts against, if any. */
    public @Nullable KeyLimit limit;

    /** The name of its key there: the text or, in a durable queue, which stores it, the hash. */
    public String countedAs = "";

    /** The clock of its due time, or null if it was pushed for now. */
    public @Nullable LongSupplier clock;

    public long dueAt;

    /** Its size against the byte budget, while it is delayed in memory. */
    public long size;

    public Stamped(@Nullable Object element, @Nullable Object context) {
        super(element, context, null);
    }

    @Override
    public Stamped stamp() {
        return this;
    }

    /** Puts another form of its element in it. */
    public Stamped around(Object element) {
        fill(element, context());
        return this;
    }

    /** Returns the stamp of an item, or null if it has none. */
    public static @Nullable Stamped of(@Nullable Object item) {
        return item instanceof Envelope envelope ? envelope.stamp() : null;
    }

    /** Counts an item as waiting under its key or, with -1, as no longer waiting. It ignores one without a limit. */
    public static void count(@Nullable Object item, int change) {
        Stamped stamp = of(item);
        if (stamp != null && stamp.limit != null) {
            stamp.limit.add(stamp.countedAs, change);
        }
    }

    /** Returns whether its key has fewer elements than some multiple of the limit. */
    public boolean hasRoom(int times) {
        return limit == null || limit.countOf(countedAs) < (long) times * limit.max;
    }

    /** Returns when an item is due, or null if it is due now. */
    public static @Nullable Instant dueTimeOf(@Nullable Object item) {
        Stamped stamp = of(item);
        long left = stamp == null || stamp.clock == null ? 0 : stamp.dueAt - stamp.clock.getAsLong();
        return left > 0 ? Instant.now().plusNanos(left) : null;
    }
}
