package io.fastqueue.spring.jdbc.internal;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A row of the element table, as far as a consumer needs it.
 *
 * @param partition where the reader finds it
 * @param key the stored text of its key, or null
 * @param size what it counts against the byte budget
 * @param length the length of its body
 * @param body its encoded element, or null if the query has left that out
 * @param retry what a stage has recorded of a retry, or null
 * @param stages those that have yet to finish with it. If there are none, all have.
 * @param dueAt when it became ready, in milliseconds since 1970
 */
@SuppressWarnings("ArrayRecordComponent")
record Row(
        long id,
        int partition,
        @Nullable String key,
        long size,
        int length,
        byte @Nullable [] context,
        byte @Nullable [] body,
        @Nullable Retry retry,
        Set<String> stages,
        boolean isReplay,
        long dueAt) {

    /** About what a row takes of the heap beside its body. */
    private static final int OVERHEAD = 256;

    /** A stage's attempts so far, and the time of its next in milliseconds since 1970. */
    record Retry(String stage, int attempts, long dueAt) {}

    long heapBytes() {
        return (long) length + OVERHEAD;
    }

    Row with(Retry next) {
        return new Row(id, partition, key, size, length, context, body, next, stages, isReplay, dueAt);
    }
}
