package io.fastqueue.limit;

import io.fastqueue.internal.Backoff;
import io.fastqueue.internal.Cursor;

/** A lock-free budget of bytes. A refused request takes nothing, so it never causes another to be refused. */
public final class ByteLimiter {

    /*
     * Two running totals, each on its own cache line; their difference is right even when they wrap. A cursor's
     * position is its own total. Its limit caches the other total, which is read afresh only when the cached one is not
     * enough. The released total moves by CAS, and only up to a value that the acquired total has had, so it never
     * overtakes that.
     *
     * Memory ordering: both totals are volatile and change atomically, so a release is ordered
     * before its caller's next volatile read on every processor. The cached totals are stored with release alone, as a
     * stale one is too low and only causes a fresh read.
     */
    private final Cursor acquired = new Cursor();
    private final Cursor released = new Cursor();
    private volatile long maxBytes;

    /**
     * Creates a limiter. With a budget of 0 it grants everything, and still counts.
     *
     * @param maxBytes the budget in bytes, or 0 for none
     * @throws IllegalArgumentException if {@code maxBytes} is negative
     */
    public ByteLimiter(long maxBytes) {
        setMaxBytes(maxBytes);
    }

    /**
     * Changes the budget. What is held stays held, even above the new budget.
     *
     * @param maxBytes the budget in bytes, or 0 for none
     * @throws IllegalArgumentException if {@code maxBytes} is negative
     */
    public void setMaxBytes(long maxBytes) {
        this.maxBytes = requireSize("maxBytes", maxBytes);
    }

    /**
     * Returns the budget.
     *
     * @return the budget in bytes, or 0 if there is none
     */
    public long maxBytes() {
        return maxBytes;
    }

    /**
     * Takes bytes if they fit in what is left of the budget. An exact fit does.
     *
     * @param bytes how many to take
     * @return true if they were taken, or false with none taken
     * @throws IllegalArgumentException if {@code bytes} is negative
     */
    public boolean tryAcquire(long bytes) {
        requireSize("bytes", bytes);
        while (true) {
            long total = acquired.position();
            long budget = budget();
            long usedAtMost = total - acquired.limit();
            if (usedAtMost < 0 || bytes > budget - usedAtMost) {
                long freed = released.position();
                acquired.limit(freed);
                if (total - freed > budget - bytes) {
                    return false;
                }
            }
            if (acquired.move(total, total + bytes)) {
                return true;
            }
            Backoff.pause(0);
        }
    }

    /**
     * Takes bytes even if that exceeds the budget, for something that exists already.
     *
     * @param bytes how many to take
     * @throws IllegalArgumentException if {@code bytes} is negative
     */
    public void forceAcquire(long bytes) {
        acquired.add(requireSize("bytes", bytes));
    }

    /**
     * Gives back bytes that {@link #tryAcquire} granted. Whatever exceeds {@link #used()} is ignored, so it never adds
     * to the budget. The limiter does not know who holds what: releasing twice frees bytes that others hold.
     *
     * @param bytes how many to give back
     * @throws IllegalArgumentException if {@code bytes} is negative
     */
    public void release(long bytes) {
        requireSize("bytes", bytes);
        while (true) {
            long freed = released.position();
            long usedAtLeast = released.limit() - freed;
            if (usedAtLeast < bytes) {
                long total = acquired.position();
                released.limit(total);
                usedAtLeast = total - freed;
            }
            if (released.move(freed, freed + Math.min(bytes, usedAtLeast))) {
                return;
            }
        }
    }

    /**
     * Returns how much is held.
     *
     * @return the bytes that were acquired and not yet released
     */
    public long used() {
        while (true) {
            long freed = released.position();
            long total = acquired.position();
            if (freed == released.position()) {
                return total - freed;
            }
        }
    }

    /**
     * Returns the budget less what is held. A budget of 0 counts as {@link Long#MAX_VALUE}.
     *
     * @return the free bytes, or a negative number while more than a lowered budget is held
     */
    public long available() {
        return budget() - used();
    }

    private long budget() {
        long max = maxBytes;
        return max == 0 ? Long.MAX_VALUE : max;
    }

    private static long requireSize(String name, long value) {
        if (value < 0) {
            throw new IllegalArgumentException(name + " must be 0 or more, but is " + value);
        }
        return value;
    }
}
