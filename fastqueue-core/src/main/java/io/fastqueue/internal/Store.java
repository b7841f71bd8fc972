package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/**
 * A bounded FIFO of non-null objects for many threads. Each call that changes it is atomic, and never waits for room or
 * elements. {@link Waiters} relies on this: if one thread changes the store and then reads a volatile field, while another
 * writes that field and then calls {@link #size()}, at least one of them sees the other's write. A bulk call fixes its length first, so under a race it may move fewer items than it could have by its end.
 *
 * <p>Each item has a size in bytes. A store is created with a function that releases bytes, and each poll passes it the
 * total that it has removed before it returns. A store that items come back to passes it a negative number.
 */
public interface Store {

    /** Adds an item with its size, which is 0 if it is not measured. Returns false if the store is full or closed. */
    boolean offer(Object item, long size);

    /**
     * Adds as many as fit of {@code items[from, to)}, all of them non-null, and returns their number.
     *
     * @param sizes their sizes at the same indexes, or null if they are not measured
     */
    int offer(Object[] items, long @Nullable [] sizes, int from, int to);

    /** Removes the oldest item, or returns null if there is none. Its size goes to the start of {@code size}, if given. */
    @Nullable
    Object poll(long @Nullable [] size);

    /**
     * Moves up to {@code max} items to the start of {@code into}, whose other entries stay null if they were. Their sizes
     * go to {@code sizes}, if given.
     */
    int poll(@Nullable Object[] into, long @Nullable [] sizes, int max);

    /** Removes the oldest item only if there is one and {@link #removed()} still equals {@code removed}. So nothing is evicted once a pop has made room. */
    @Nullable
    Object pollAt(long removed);

    /** Returns {@code min(max, size())}, without a lock and if possible without a look at the producers' side. */
    int available(int max);

    /**
     * Returns how many of the oldest items, from 1 to {@code max}, have no more than some bytes together. It is an estimate
     * if another thread removes items meanwhile.
     */
    int countWithin(int max, long bytes);

    /** May spin for microseconds if fewer than {@code wanted} items are known to be there. See {@link Slip}. */
    void slip(int wanted);

    /** May spin for microseconds, for a producer that has found the store full and will not wait. See {@link Slip}. */
    void slipBehindConsumers();

    /** Counts slots as taken by items that are kept elsewhere or, with a negative number, frees them. */
    void reserve(int slots);

    /**
     * Reserves one slot if it is free. An offer that is under way may get the same slot, so the store can exceed its
     * capacity by what such offers add.
     */
    boolean tryReserve();

    /**
     * Adds items whose slots are reserved, whatever the room. A store in memory takes them even when closed. The caller then frees the
     * reservation. Returns how many were added, which is all unless the store is {@linkplain #isObstructed obstructed}.
     */
    int offerReserved(Object[] items, long @Nullable [] sizes);

    /** Returns how many slots are reserved. */
    int reserved();

    /** Returns how many items were ever added. It includes every offer that has returned. */
    long added();

    /** Returns how many items were ever removed. It includes every poll that has returned. */
    long removed();

    /** Returns the number of items at one instant during the call. */
    int size();

    /** Returns {@link #size()}, or 0 while the store holds its items back. */
    default int deliverable() {
        return size();
    }

    /** Returns whether offers fail for want of space where the items are kept, whatever the size. */
    default boolean isObstructed() {
        return false;
    }

    /** Returns whether there would be space for an item if the store were empty. */
    default boolean couldHold(Object item) {
        return true;
    }

    /** Tells a store whom to signal when it stops holding items back, or being obstructed. */
    default void setWaiters(Waiters producers, Waiters consumers) {}

    /** Returns about the mean size in bytes of the latest items, or 0 if they were not measured. */
    long recentSize();

    /** Returns the largest size so far. */
    int peak();

    /** Makes every later offer fail. */
    void close();

    boolean isClosed();

    /** Returns whether no item will ever be given out again. */
    default boolean isDrained() {
        return isClosed() && size() == 0;
    }
}
