package io.fastqueue.worker.internal.deadletter;

import java.util.Comparator;
import java.util.function.BooleanSupplier;

/**
 * What a {@link DeadLetterService} knows of a dead letter: enough to choose it, and to count it against the bounds.
 *
 * @param order lower for an older dead letter: its id if ids grow with time, and otherwise the time of its failure
 * @param errorClass the name of its group
 * @param bytes what its element counts against the queue's byte budget
 * @param heapBytes what it counts against {@link DeadLetterBounds#MAX_HEAP_BYTES}
 * @param mayDrop whether it makes way for newer ones. This is asked again whenever a consumer starts.
 * @param handle by which its {@link DeadLetterStore} finds the rest
 */
public record DeadLetterEntry<H>(
        long id, long order, String errorClass, long bytes, long heapBytes, BooleanSupplier mayDrop, H handle) {

    static final Comparator<DeadLetterEntry<?>> OLDEST_FIRST =
            Comparator.<DeadLetterEntry<?>>comparingLong(DeadLetterEntry::order).thenComparingLong(DeadLetterEntry::id);
}
