package io.fastqueue.worker.internal;

import io.fastqueue.internal.Holds;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiters;

/** Where a stage's elements wait: the queue, or the {@link Link} from the stage before. */
interface Input {

    /** Returns {@code min(max, size)}. */
    int available(int max);

    /**
     * Moves up to {@code max} elements to an empty batch, without waiting.
     *
     * @param maxBytes what they may have together, unless there is only one
     * @param metered whether to pay their tokens now; if not, the caller pays {@link #tokens()} later
     */
    void fill(Batch batch, int max, long maxBytes, boolean metered);

    /** Fills a batch whatever the sizes of the elements. */
    default void fill(Batch batch, int max, boolean metered) {
        fill(batch, max, ByteBudget.UNLIMITED, metered);
    }

    /** Returns the nanoseconds until a batch of {@code count} can be filled, or {@link Waiters#FOREVER}. */
    long delay(int count);

    /** Returns the workers that wait for elements. */
    Waiters waiters();

    /** Returns the rate limit on calls. */
    TokenSource tokens();

    /** Returns the count of the elements that the stage keeps waiting. */
    Holds holds();

    /** Returns how many elements wait here. */
    int depth();

    /** Returns how many can. */
    int capacity();

    /** Moves all that would otherwise be lost to the end of a batch, while the workers are halted. */
    default void drainTo(Batch batch) {}
}
