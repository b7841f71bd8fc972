package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import org.jspecify.annotations.Nullable;

/** A dead letter that only this process changes, and that {@link LocalDeadLetters} keeps. */
public interface LocalDeadLetter {

    DeadLetterSummary summary();

    /** Returns what its element counts against the queue's byte budget. */
    long bytes();

    /** Returns about how much heap it takes once it has been {@linkplain #read read}. */
    long heapBytes(RetainedSize estimator);

    /** Returns it with its element, or null if that can no longer be read. */
    @Nullable
    DeadLetter<Object> read();

    /** Gives the element back to the consumer, and returns whether it could. */
    boolean replay();

    /** Deletes what is stored of it, and returns whether it could. */
    boolean discard();
}
