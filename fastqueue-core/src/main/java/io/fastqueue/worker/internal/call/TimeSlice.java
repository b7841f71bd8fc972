package io.fastqueue.worker.internal.call;

import io.fastqueue.internal.backend.Batch;
import io.fastqueue.worker.internal.link.ByteBudget;
import io.fastqueue.worker.internal.plan.Step;
import io.fastqueue.worker.internal.schedule.FifoScheduler;
import io.fastqueue.worker.internal.schedule.StageInput;

/**
 * Says when a worker that takes a batch, and calls its function for one element at a time, should stop and pass its results
 * on. The {@link AdaptiveBatchSizer} chose the batch by past calls, so this is what answers a change of pace. The slice ends
 *
 * <ul>
 *   <li>when the watchdog finds that it takes too long,
 *   <li>when it has as many results as a link holds, or as many bytes of them as its {@link ByteBudget} allows, and
 *   <li>when its tokens are stale, since they would add to a bucket that has refilled meanwhile.
 * </ul>
 */
public final class TimeSlice {

    private final Step step;
    private final StageInput input;
    private final ByteBudget budget;
    private final int maxResults;

    private volatile boolean overdue;
    private boolean limited;
    private long maxBytes = Batch.ANY_SIZE;
    private long resultBytes;

    /**
     * @param budget what the results may have in bytes
     * @param maxResults how many results fit in every link that follows
     */
    public TimeSlice(Step step, StageInput input, ByteBudget budget, int maxResults) {
        this.step = step;
        this.input = input;
        this.budget = budget;
        this.maxResults = maxResults;
    }

    /** Begins a slice, under the limits that hold now. */
    public void begin() {
        if (overdue) {
            overdue = false;
        }
        limited = input.isLimited();
        maxBytes = budget.ofWorker();
        resultBytes = 0;
    }

    /** Ends the slice after the call in progress. Any thread may call this. */
    public void setOverdue() {
        overdue = true;
    }

    public boolean isOverdue() {
        return overdue;
    }

    /** Returns whether anything but {@link #isOverdue} can end it after a call with one result. */
    boolean checksEachCall() {
        return limited || measuresResults();
    }

    boolean measuresResults() {
        return maxBytes != Batch.ANY_SIZE;
    }

    /**
     * Charges the results of a call for {@code inputs} elements, from index {@code first} on. A result that cannot be
     * measured, or is the call's only input, gets an equal part of what the inputs were charged.
     */
    void measure(Batch in, int inputs, Batch out, int first) {
        int results = out.size - first;
        if (!measuresResults() || results == 0) {
            return;
        }
        long inputBytes = in.bytesOf(in.position, in.position + inputs);
        long part = inputBytes / results + Long.signum(inputBytes % results);
        for (int i = first; i < out.size; i++) {
            Object result = out.element(i);
            long size = inputs == 1 && result == in.elements[in.position] ? -1 : ByteBudget.sizeOf(result);
            out.sizes()[i] = size >= 0 ? size : part;
            resultBytes += out.bytes(i);
        }
    }

    /** Returns whether the rest of a batch should go back to the scheduler. */
    public boolean isOver(Batch in, Batch out) {
        return in.position > 0
                && !step.takesBatches()
                && !in.attempts(in.position).isRetry()
                && (overdue
                        || out.size >= maxResults
                        || resultBytes > maxBytes
                        || (limited && FifoScheduler.hasStaleTokens(in, input)));
    }
}
