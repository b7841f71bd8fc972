package io.fastqueue.worker.internal;

import org.jspecify.annotations.Nullable;

/**
 * The calls that one stage has made for an element so far.
 *
 * @param failed how many count against its retry limit, which one that a stop interrupted does not
 * @param lastError what the last one threw
 */
record Attempts(int failed, @Nullable Throwable lastError) {

    static final Attempts NONE = new Attempts(0, null);
}
