package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import java.util.function.BooleanSupplier;

/**
 * A dead letter that is only in memory.
 *
 * @param read the whole dead letter, which {@link #read()} returns
 * @param sendBack gives the element back to whoever failed with it, and returns whether it could
 */
public record MemoryDeadLetter(DeadLetter<Object> read, long bytes, BooleanSupplier sendBack)
        implements LocalDeadLetter {

    @Override
    public DeadLetterSummary summary() {
        return new DeadLetterSummary(
                read.id(), read.failedAt(), read.stage(), read.attempts(), read.error(), read.context());
    }

    @Override
    public long heapBytes(RetainedSize estimator) {
        return Math.max(bytes, estimator.of(read.element(), read.error(), 0));
    }

    @Override
    public boolean replay() {
        return sendBack.getAsBoolean();
    }

    @Override
    public boolean discard() {
        return true;
    }
}
