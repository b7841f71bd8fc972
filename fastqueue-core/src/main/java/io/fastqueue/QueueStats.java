package io.fastqueue;

import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/**
 * A snapshot of a queue's settings and counters. The counters never fall. When no call is in flight and no retry or replay waits,
 * {@code pushed = popped + evicted + size}.
 *
 * @param implementation the kind of queue in lower case, such as {@code cqueue}
 * @param overflow what {@link IQueue#push} does when an element does not fit
 * @param closed whether the queue is closed
 * @param capacity how many elements the queue can hold
 * @param size how many it holds. That includes elements that wait behind their key or for a retry, but not those of
 *     open transactions.
 * @param peakSize the most that it has ever held; a push that raced a pop or a close may have added to it
 * @param maxBytes the byte budget, or 0 for none
 * @param bytesUsed how much of it is used
 * @param rate the limit on pops per second, or 0 for none
 * @param burst the size of the token bucket in force, or 0 without a rate
 * @param pushed elements accepted
 * @param popped elements delivered
 * @param evicted elements dropped by {@link Overflow#DROP_OLDEST}
 * @param rejectedByReason elements refused, with an entry for every reason
 * @param heldAge for how long the oldest element has waited behind its key or for a retry, or zero if none does
 * @param delayed how many of the {@code size} elements were {@linkplain IQueue#pushAfter pushed for later}, and are not due yet
 */
public record QueueStats(
        String implementation,
        Overflow overflow,
        boolean closed,
        int capacity,
        int size,
        int peakSize,
        long maxBytes,
        long bytesUsed,
        double rate,
        long burst,
        long pushed,
        long popped,
        long evicted,
        Map<Refusal, Long> rejectedByReason,
        Duration heldAge,
        int delayed) {

    /** Copies the refusals, with 0 for each reason that is absent. */
    public QueueStats {
        Map<Refusal, Long> all = new EnumMap<>(Refusal.class);
        for (Refusal reason : Refusal.values()) {
            all.put(reason, rejectedByReason.getOrDefault(reason, 0L));
        }
        rejectedByReason = Collections.unmodifiableMap(all);
    }

    /**
     * Returns the free slots.
     *
     * @return the capacity less the size, and at least 0
     */
    public int freeSlots() {
        return Math.max(0, capacity - size);
    }

    /**
     * Returns how many elements were refused.
     *
     * @return the sum over all reasons
     */
    public long rejected() {
        return rejectedByReason.values().stream().mapToLong(Long::longValue).sum();
    }

    /**
     * Returns how many elements were refused for one reason.
     *
     * @param reason why they were refused
     * @return their number
     */
    public long rejected(Refusal reason) {
        return rejectedByReason.getOrDefault(reason, 0L);
    }
}
