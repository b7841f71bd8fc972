package io.fastqueue.worker.internal.deadletter;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Gives out the ids of dead letters. An operator may keep a list open over a restart, so an id must never come again, even
 * if nothing was stored. An id is therefore the time in microseconds since 1970 or, if that is not greater than the last
 * id, the last id plus one.
 */
public final class DeadLetterIds {

    /**
     * The ids stay below this until the year 2112. A backend that derives ids of its own may use those from here to 2^53,
     * up to which a browser reads a JSON number exactly.
     */
    public static final long LIMIT = 1L << 52;

    /** The sequence of all queues in this process, so that one which is created anew goes on where its forerunner ended. */
    public static final DeadLetterIds SHARED = new DeadLetterIds(System::currentTimeMillis);

    private final LongSupplier epochMillis;
    private final AtomicLong last = new AtomicLong();

    public DeadLetterIds(LongSupplier epochMillis) {
        this.epochMillis = epochMillis;
    }

    public long next() {
        return last.accumulateAndGet(epochMillis.getAsLong() * 1000, (previous, now) -> Math.max(previous + 1, now));
    }

    /** Makes all later ids greater than a stored one, in case the clock has been set back since it was given out. */
    public void skipPast(long id) {
        last.accumulateAndGet(id, Math::max);
    }
}
