package io.fastqueue.worker.internal;

import io.fastqueue.internal.TokenSource;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Says when a worker should end its <em>portion</em>, the batch of single elements that it works through, and pass its
 * results on. The {@link AdaptiveBatchSizer} chose the batch by the past, so this is what answers a change of pace. It ends
 *
 * <ul>
 *   <li>when the {@link PaceWatch} finds that it takes too long,
 *   <li>when it has as many results as a link holds, or as many bytes of them as its {@link ByteBudget} allows, and
 *   <li>when its tokens are stale, since they would add to a bucket that has refilled meanwhile.
 * </ul>
 */
final class Portion {
    private static final long TOKEN_LIFE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final Stage stage;
    private final TokenSource tokens;
    private final LongSupplier clock;
    private volatile boolean overdue;
    private boolean limited;
    private long maxBytes = ByteBudget.UNLIMITED;
    private long resultBytes;

    Portion(Stage stage) {
        this.stage = stage;
        this.tokens = stage.input.tokens();
        this.clock = stage.source.view.clock();
    }

    /** Returns whether a batch must pay again. */
    static boolean hasStaleTokens(Batch batch, LongSupplier clock) {
        return clock.getAsLong() - batch.paidAt > TOKEN_LIFE_NANOS;
    }

    void begin() {
        if (overdue) {
            overdue = false;
        }
        limited = tokens.isLimited();
        maxBytes = stage.successors.isEmpty() ? ByteBudget.UNLIMITED : stage.budget.ofWorker();
        resultBytes = 0;
    }

    /** Any thread may call this. */
    void setOverdue() {
        overdue = true;
    }

    boolean isOverdue() {
        return overdue;
    }

    /** Returns whether anything but {@link #isOverdue} can end it after a call with one result. */
    boolean checksEachCall() {
        return limited || measuresResults();
    }

    private boolean measuresResults() {
        return maxBytes != ByteBudget.UNLIMITED;
    }

    /**
     * Charges the results of a call, from index {@code first} on. One that cannot be measured, or is the call's only input,
     * gets an equal part of what the inputs were charged.
     */
    void measure(Batch in, Batch out, int first) {
        int results = out.size - first;
        if (!measuresResults() || results == 0) {
            return;
        }
        int inputs = stage.step.inputsOfNextCall(in);
        long inputBytes = in.bytesOf(in.position, in.position + inputs);
        long part = inputBytes / results + Long.signum(inputBytes % results);
        for (int i = first; i < out.size; i++) {
            Object result = out.element(i);
            long size = inputs == 1 && result == in.elements[in.position] ? -1 : ByteBudget.sizeOf(result);
            out.sizes()[i] = size >= 0 ? size : part;
            resultBytes += out.bytes(i);
        }
    }

    /** Returns whether the rest of a batch should go back to the dispatcher. */
    boolean isOver(Batch in, Batch out) {
        return in.position > 0
                && !stage.step.takesBatches()
                && in.attempts(in.position).lastError() == null
                && (overdue
                        || out.size >= stage.maxResults
                        || resultBytes > maxBytes
                        || (limited && hasStaleTokens(in, clock)));
    }
}
