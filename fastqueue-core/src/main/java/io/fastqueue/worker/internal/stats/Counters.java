package io.fastqueue.worker.internal.stats;

import io.fastqueue.internal.Padded;
import java.lang.invoke.VarHandle;

/** What a worker has done, in elements. Only its thread writes them, without fences, so readers may lag a little. */
@SuppressWarnings("unused")
public final class Counters extends Padded {

    /** Inputs of calls that returned. */
    public long handled;

    /** What those calls passed on. */
    public long results;

    /** Inputs that gave no result. */
    public long filtered;

    /** Inputs of further attempts. */
    public long retried;

    /** Calls that threw, and those of a recoverer. With {@link #handled} it tells one call from the next. */
    public long otherCalls;

    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    public void add(Counters other) {
        VarHandle.acquireFence();
        handled += other.handled;
        results += other.results;
        filtered += other.filtered;
        retried += other.retried;
    }
}
