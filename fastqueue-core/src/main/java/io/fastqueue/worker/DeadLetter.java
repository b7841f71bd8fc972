package io.fastqueue.worker;

import io.fastqueue.PushContext;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An element whose every attempt failed.
 *
 * @param id identifies it for a replay or discard. A listener or pipeline never uses an id again, even after a restart.
 *     In memory and on disk, a later dead letter has a higher id.
 * @param element the input of the call that failed or, on a durable queue, the element as it was pushed
 * @param error what the last attempt threw
 * @param attempts how many calls failed for it, including calls for a batch that it was in
 * @param failedAt when the last attempt ended
 * @param stage the pipeline stage that failed, or the queue's name for a listener
 * @param sequence the position, from 0, at which its source element entered the pipeline; -1 for a listener
 * @param context the context of its push, if the queue captures one
 * @param <T> the type of the element
 */
public record DeadLetter<T>(
        long id,
        T element,
        Throwable error,
        int attempts,
        Instant failedAt,
        String stage,
        long sequence,
        @Nullable PushContext context) {

    /**
     * Leaves out the element and the error's message, so that logging a dead letter shows no payload.
     *
     * @return the id, stage, sequence, attempts, class of the error and time
     */
    @Override
    public String toString() {
        return "DeadLetter[id=" + id + ", stage=" + stage + ", sequence=" + sequence + ", attempts=" + attempts
                + ", error=" + RecordedException.classNameOf(error) + ", failedAt=" + failedAt + "]";
    }
}
