package io.fastqueue;

import java.time.Duration;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue for any number of producers and consumers.
 *
 * <p><b>Order and capacity.</b> There is one FIFO order across all producers, and every accepted element leaves exactly
 * once. Capacity is exact. Null elements are a {@link NullPointerException}.
 *
 * <p><b>Waiting.</b> A zero or negative timeout is one attempt. A call notices an interrupt only when it would have to
 * wait, so neither an interrupt nor a timeout loses an element. Idle threads park.
 *
 * <p><b>Refusals.</b> Each element that a push does not take is counted in {@link #stats()} under a {@link Refusal}.
 *
 * <p>No user code runs while the queue holds a lock or a claim on a slot.
 *
 * @param <T> the type of the elements
 */
public interface IQueue<T> extends AutoCloseable {

    /** The smallest capacity. */
    int MIN_CAPACITY = 8192;

    /** The largest capacity. Memory follows the number of queued elements, not the capacity. */
    int MAX_CAPACITY = 1 << 30;

    /** A timeout that suits a consumer loop which must also notice a stop flag. */
    Duration DEFAULT_WAIT = Duration.ofMillis(100);

    /**
     * Adds an element, following the queue's {@link Overflow} policy if it does not fit.
     *
     * <p>On a queue that is declared in Spring's properties, a push inside a read-write transaction reserves its room now and
     * reaches the consumers at the commit. That holds for the other ways to push too, and has these special cases:
     *
     * <ul>
     *   <li>In a JTA transaction that Spring has joined but did not begin, the element follows the JTA transaction. It is
     *       dropped if that transaction rolls back or times out.
     *   <li>If a rollback fails, or a {@code beforeCommit} callback throws, the element is dropped. If the transaction manager is
     *       not a bean, these cases cannot be told from a failed commit, so the element is published in a {@code LeftoverEvent}
     *       as {@code IN_DOUBT}.
     *   <li>A queue with files normally writes a transaction's pushes to disk just before the commit. If the transaction manager
     *       is not a bean, or Spring has only joined a JTA transaction, the queue writes each push when it is made. A crash then
     *       leaves the pushes of every open transaction as dead letters in doubt.
     * </ul>
     *
     * @param element the element
     * @return whether it was added
     * @throws NullPointerException if {@code element} is null
     */
    boolean push(T element);

    /**
     * Like {@link #push}, but the element joins the end of the queue only after a delay, and never earlier. It takes its
     * room now. Until it is due it holds up nothing, and is neither evicted nor waited for.
     *
     * @param element the element
     * @param delay counts from this call, also inside a transaction; zero or less means now
     * @return whether it was accepted
     * @throws NullPointerException if {@code element} is null
     * @throws UnsupportedOperationException if the delay is positive, and the queue is of a class of your own that does
     *     not override this method
     */
    default boolean pushAfter(T element, Duration delay) {
        if (delay.isNegative() || delay.isZero()) {
            return push(element);
        }
        throw new UnsupportedOperationException("Queue '" + name() + "' cannot delay an element, because "
                + getClass().getName() + " does not override pushAfter");
    }

    /**
     * Adds an element if it fits now. Never waits for room and never evicts.
     *
     * @param element the element
     * @return whether it was added
     * @throws NullPointerException if {@code element} is null
     */
    boolean tryPush(T element);

    /**
     * Adds an element, waiting up to {@code timeout} for room.
     *
     * @param element the element
     * @param timeout the longest wait; zero or less makes one attempt
     * @return whether it was added; false at once if the queue is closed or the element is larger than the whole byte
     *     budget
     * @throws InterruptedException if the thread is interrupted while it waits
     * @throws NullPointerException if {@code element} is null
     */
    boolean waitPush(T element, Duration timeout) throws InterruptedException;

    /**
     * Adds the longest prefix of {@code elements} that fits now, with no other producer's element in between. If the
     * list holds a null, or the size function throws, nothing is added.
     *
     * @param elements the elements, in order
     * @return the length of the prefix
     * @throws NullPointerException if the list holds a null
     */
    int tryPushBulk(List<? extends T> elements);

    /**
     * Adds {@code elements} in order until all are in, time is up, the queue closes or one is larger than the whole
     * byte budget. If interrupted after adding some, it returns their count with the flag set.
     *
     * @param elements the elements, in order
     * @param timeout the longest wait for all of them together; zero or less makes one attempt
     * @return how many were added
     * @throws InterruptedException if the thread is interrupted while it waits, before it has added any
     * @throws NullPointerException if the list holds a null; nothing is added
     */
    int waitPushBulk(List<? extends T> elements, Duration timeout) throws InterruptedException;

    /**
     * Removes the oldest element, without waiting.
     *
     * @return the element, or null if there is none or the rate limit has no token
     */
    @Nullable
    T tryPop();

    /**
     * Removes the oldest element, spending one {@code timeout} on element and token together.
     *
     * @param timeout the longest wait; zero or less makes one attempt
     * @return the element; null when time is up, and at once if the queue is closed and empty
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    @Nullable
    T waitPop(Duration timeout) throws InterruptedException;

    /**
     * Removes the oldest {@code min(max, size, burst)} elements, or none unless the rate limit has tokens for all of
     * them.
     *
     * @param max the most elements to remove
     * @return the elements, oldest first, in a list of fixed size that belongs to the caller
     * @throws IllegalArgumentException if {@code max} is negative
     */
    List<T> tryPopBulk(int max);

    /**
     * Removes up to {@code max} elements, returning as soon as one may go. The list is empty when time is up, and at
     * once if the queue is closed and empty or {@code max} is 0.
     *
     * @param max the most elements to remove
     * @param timeout the longest wait; zero or less makes one attempt
     * @return the elements, oldest first, in a list of fixed size that belongs to the caller
     * @throws InterruptedException if the thread is interrupted while it waits
     * @throws IllegalArgumentException if {@code max} is negative
     */
    List<T> waitPopBulk(int max, Duration timeout) throws InterruptedException;

    /**
     * Returns the name that the queue was built with, which its threads and log lines carry.
     *
     * @return the name
     */
    String name();

    /**
     * Returns how many elements the queue can hold.
     *
     * @return the number of slots
     */
    int capacity();

    /**
     * Returns the number of queued elements. It is exact in {@link StdQueue}, and in {@link CQueue} when no call is in
     * flight.
     *
     * @return a number from 0 to the capacity, or more for a backlog on disk from before the capacity was lowered
     */
    int size();

    /**
     * Returns whether the queue is empty.
     *
     * @return true if {@link #size()} is 0
     */
    default boolean isEmpty() {
        return size() == 0;
    }

    /**
     * Returns the number of free slots. Other threads may have changed it by the time the call returns.
     *
     * @return the capacity less the size, and at least 0
     */
    default int approxFreeSlots() {
        return Math.max(0, capacity() - size());
    }

    /**
     * Returns how much of the byte budget is used.
     *
     * @return the sum of the sizes that the queued elements had when they were pushed
     */
    long bytesUsed();

    /**
     * Returns the byte budget.
     *
     * @return the budget, or 0 if there is none
     */
    long maxBytes();

    /**
     * Sets the byte budget. An element is measured once, at its push, and those pushed without a budget count as 0.
     * Lowering the budget evicts nothing by itself. If {@code sizeOf} throws or returns a negative number, the push
     * throws and the queue is unchanged.
     *
     * @param maxBytes the budget in bytes, or 0 for none
     * @param sizeOf gives an element's size in bytes
     * @throws IllegalArgumentException if {@code maxBytes} is negative
     */
    void setByteLimit(long maxBytes, ToLongFunction<? super T> sizeOf);

    /**
     * Changes the byte budget, and keeps the size function that the queue was last given.
     *
     * @param maxBytes the budget in bytes, or 0 for none
     * @throws IllegalArgumentException if {@code maxBytes} is negative
     * @throws IllegalStateException if {@code maxBytes} is positive and the queue was never given a size function
     */
    void setMaxBytes(long maxBytes);

    /**
     * Limits pops, so that at most {@code burst + perSecond * t} elements leave in any t seconds. Only delivered
     * elements cost tokens. The change reaches threads that already wait. A first limit starts with a full bucket. After
     * a change, the tokens that were spent stay spent, so only a larger burst adds any.
     *
     * @param perSecond the sustained rate, or 0 for no limit
     * @param burst the size of the token bucket, or 0 for the rate rounded up
     * @throws IllegalArgumentException if either is negative, or the rate is NaN or infinite
     */
    void setRateLimit(double perSecond, long burst);

    /**
     * Changes the rate as {@link #setRateLimit} does, and keeps the burst as it was last set: 0 still follows the rate.
     *
     * @param perSecond the sustained rate, or 0 for no limit
     * @throws IllegalArgumentException if the rate is negative, NaN or infinite
     */
    void setRate(double perSecond);

    /**
     * Returns the queue's settings and counters.
     *
     * @return a snapshot
     */
    QueueStats stats();

    /**
     * Refuses all further pushes and wakes every waiting thread. A concurrent push either returns false or its element
     * can be popped. What is queued stays poppable, under the rate limit. Closing again does nothing.
     */
    @Override
    void close();

    /**
     * Returns whether the queue is closed.
     *
     * @return true once {@link #close()} was called
     */
    boolean isClosed();
}
