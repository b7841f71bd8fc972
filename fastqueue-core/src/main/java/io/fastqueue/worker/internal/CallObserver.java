package io.fastqueue.worker.internal;

import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Envelope;
import org.jspecify.annotations.Nullable;

/** An envelope that wants to hear of each call that returns for its element. */
public abstract class CallObserver extends Envelope {

    protected CallObserver(@Nullable Object context, @Nullable Acknowledgment acknowledgment) {
        super(null, context, acknowledgment);
    }

    /** Tells how long a call took, and whether it filtered the element out. */
    protected abstract void called(long nanos, boolean filtered);
}
