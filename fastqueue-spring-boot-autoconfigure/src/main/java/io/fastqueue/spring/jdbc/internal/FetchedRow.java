package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.RecordedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A row from its decoding until it is finished or unloaded. It is both the envelope of its element and the acknowledgment in that. */
final class FetchedRow extends Envelope implements Acknowledgment {

    /** The rows that the current thread is calling a handler for. */
    private static final ThreadLocal<List<FetchedRow>> IN_CALL = ThreadLocal.withInitial(ArrayList::new);

    final Tenure tenure;
    final Outcomes outcomes;
    volatile Row row;
    private volatile @Nullable String errorClass;
    private boolean wasCalled;

    /** Whether the handler's transaction has deleted the row. */
    boolean isDeleted;

    /** Whether that transaction was rolled back without an exception, so that a call which returns has not finished it. */
    boolean isUndone;

    /** The element is null if the row is unreadable, or is finished without a call. */
    FetchedRow(@Nullable Object element, @Nullable PushContext context, Row row, Tenure tenure, Outcomes outcomes) {
        super(element, context, null);
        this.row = row;
        this.tenure = tenure;
        this.outcomes = outcomes;
        tenure.decodedBytes.addAndGet(row.heapBytes());
    }

    static List<FetchedRow> inCall() {
        return IN_CALL.get();
    }

    /** Stops counting the element as decoded. */
    void release() {
        tenure.decodedBytes.addAndGet(-row.heapBytes());
    }

    @Override
    public Acknowledgment acknowledgment() {
        return this;
    }

    @Override
    public void beginCall() {
        if (!wasCalled && row.retry() == null) {
            outcomes.taken(row);
        }
        wasCalled = true;
        tenure.calls.incrementAndGet();
        inCall().add(this);
    }

    @Override
    public void endCall() {
        inCall().clear();
        tenure.calls.decrementAndGet();
    }

    @Override
    public @Nullable History historyIn(String stage) {
        Row.Retry retry = row.retry();
        return retry != null && retry.stage().equals(stage) ? new History(0, retry.attempts(), retry.dueAt()) : null;
    }

    @Override
    public void threw(Throwable error) {
        errorClass = RecordedException.classNameOf(error);
    }

    @Override
    public void defer(String stage, int attempts, long dueAtMillis) {
        Row.Retry retry = new Row.Retry(stage, attempts, dueAtMillis);
        row = row.with(retry);
        outcomes.deferred(this, retry, errorClass);
    }

    @Override
    public void leaveTo(Set<String> stages) {
        outcomes.leftTo(this, stages);
    }

    @Override
    public void done() {
        release();
        if (!isUndone) {
            outcomes.done(this);
        }
    }

    @Override
    public void failed(Failure failure) {
        release();
        outcomes.failed(this, failure);
    }

    @Override
    public boolean isStale() {
        return !tenure.isLive();
    }

    @Override
    public boolean isReplay() {
        return row.isReplay();
    }

    @Override
    public Set<String> remainingStages() {
        return row.stages();
    }
}
