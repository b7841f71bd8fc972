package io.fastqueue.worker.internal.link;

import io.fastqueue.Sizes;
import io.fastqueue.internal.backend.Batch;
import java.util.function.LongSupplier;

/**
 * One stage's part of the queue's byte budget, which a pipeline may use once more. The stages get equal parts. Half of a
 * part is for the link before the stage, and the rest is for its workers' inputs and results. A link or worker may always
 * hold one element, however large. The parts are fixed, so no stage waits for bytes that another has.
 *
 * @param maxBytes the queue's budget, or 0 for none
 */
public record ByteBudget(LongSupplier maxBytes, int stages, int workers) {
    /** For a listener, whose workers hold only what they pass to the handler at once. */
    public static final ByteBudget NONE = new ByteBudget(() -> 0, 1, 1);

    /** Returns the bytes that may wait before the stage. */
    long ofLink() {
        return part(2L * stages);
    }

    /** Returns the bytes that a worker may take at once, and as many again for its results. */
    public long ofWorker() {
        return part(4L * stages * workers);
    }

    private long part(long parts) {
        long budget = maxBytes.getAsLong();
        return budget == 0 ? Batch.ANY_SIZE : budget / parts;
    }

    /** Returns the size of a stage's result, or -1 if its type has none built in. Text counts its characters, which is quick. */
    public static long sizeOf(Object result) {
        if (result instanceof String text) {
            return text.length();
        }
        return HAS_SIZE.get(result.getClass()) ? Math.max(0, Sizes.of(result)) : -1;
    }

    private static final ClassValue<Boolean> HAS_SIZE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Sizes.supports(type);
        }
    };
}
