package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Envelope;
import org.jspecify.annotations.Nullable;

/** An envelope that wants to hear of each call that returns for its element. */
public abstract class CallObserver extends Envelope {

    protected CallObserver(@Nullable Object context, @Nullable Acknowledgment acknowledgment) {
        super(null, context, acknowledgment);
    }

    /** Tells how long a call took in the stage with an index in the plan, and whether it filtered the element out. */
    public abstract void called(int stage, long nanos, boolean filtered);
}
