package io.fastqueue.worker.internal;

import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiters;
import org.jspecify.annotations.Nullable;

/** Where a stage's elements wait: the queue, or the {@link Link} from the stage before. */
interface Input {

    /** Returns {@code min(max, size)}. */
    int available(int max);

    /**
     * Moves up to {@code max} elements to an empty batch, without waiting.
     *
     * @param metered whether to pay their tokens now; if not, the caller pays {@link #tokens()} later
     */
    void fill(Batch batch, int max, boolean metered);

    /** Returns the nanoseconds until a batch of {@code count} can be filled, or {@link Waiters#FOREVER}. */
    long delay(int count);

    /** Returns the workers that wait for elements. */
    Waiters waiters();

    /** Returns the rate limit on calls. */
    TokenSource tokens();

    /** Returns the budget in bytes, or 0 if there is none. */
    long maxBytes();

    /** Returns how many elements wait here. */
    int depth();

    /** Returns how many can. */
    int capacity();

    /** Moves all that waits to the end of a batch, while the workers are halted. */
    void drainTo(Batch batch);

    /** Puts a dead letter at the back. Returns false if it does not fit. */
    boolean replay(Object element, long sequence, long bytes, @Nullable Envelope envelope);
}
