package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Throttle;
import io.fastqueue.worker.internal.link.ByteBudget;
import io.fastqueue.worker.internal.plan.Plan;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A stage's {@link Backend} under the limits that apply to its calls: the backend's rate, the stage's own rate, and the bytes
 * that a worker may have in hand. Elements that lack a token stay in the backend, so a stall adds nothing to the burst.
 */
public final class StageInput {

    public final Backend backend;

    /** The backend of the queue, which for the first stage is the same. */
    final Backend source;

    private final String stage;
    private final boolean isDurable;
    private final boolean isAlwaysPlain;
    private final Throttle backendRate;
    private final Throttle stageRate;
    private final boolean hasStageRate;
    private final ByteBudget budget;
    private final @Nullable Consumer<Batch> tracer;

    /** @param tracer gets each batch as it leaves the backend, unless it is null */
    public StageInput(
            Plan.Stage stage, Backend backend, Backend source, ByteBudget budget, @Nullable Consumer<Batch> tracer) {
        this.stage = stage.name();
        this.backend = backend;
        this.source = source;
        this.isDurable = source.isDurable();
        this.backendRate = backend.throttle();
        this.stageRate = new Throttle(source.throttle().clock());
        this.hasStageRate = stage.config().rate > 0;
        this.isAlwaysPlain = !hasStageRate && !isDurable && tracer == null;
        this.budget = budget;
        this.tracer = tracer;
        stageRate.setLimit(stage.config().rate, stage.config().burst);
    }

    public LongSupplier clock() {
        return stageRate.clock();
    }

    /** Returns whether calls cost tokens now. */
    public boolean isLimited() {
        return backendRate.isLimited() || hasStageRate;
    }

    /** Returns the bytes that a worker may take at once. */
    long maxBytes() {
        return budget.ofWorker();
    }

    /** Moves up to {@code max} elements to an empty batch. Their tokens are to be paid when they are called. */
    void takeUnpaid(Batch batch, int max) {
        try {
            backend.take(batch, max, max == 1 ? Batch.ANY_SIZE : maxBytes());
        } finally {
            if (tracer != null) { // also for a batch that is half filled, since the worker goes on with what it got
                tracer.accept(batch);
            }
            if (isDurable) {
                restoreAttempts(batch);
            }
        }
    }

    /** Gives the elements of a batch the attempts, due times and crashes that their queue has recorded. */
    private void restoreAttempts(Batch batch) {
        long now = 0;
        long nowMillis = 0;
        for (int i = 0; i < batch.size; i++) {
            Acknowledgment.History history = historyOf(batch, i);
            if (history != null) {
                if (nowMillis == 0) { // read once, so that elements which failed together are retried together
                    nowMillis = System.currentTimeMillis();
                    now = System.nanoTime();
                }
                long wait = TimeUnit.MILLISECONDS.toNanos(Math.max(0, history.dueAtMillis() - nowMillis));
                long dueAt = now + Math.min(wait, Attempts.MAX_DELAY_NANOS);
                batch.setAttempts(i, 1, batch.attempts(i).with(history, now, dueAt));
            }
        }
    }

    private Acknowledgment.@Nullable History historyOf(Batch batch, int index) {
        Acknowledgment acknowledgment = Envelope.acknowledgmentOf(batch.envelope(index));
        return acknowledgment == null ? null : acknowledgment.historyIn(stage);
    }

    /**
     * Adds an unloaded element, whose wait is over, to a batch. Returns its size in bytes.
     *
     * @param since the {@link System#nanoTime()} from which it has waited
     * @param dueAt a {@link System#nanoTime()} that has come
     */
    long load(long handle, long since, long dueAt, Batch target) {
        target.reserve(target.size + 1);
        Batch one = new Batch(1);
        long bytes = backend.load(handle, one);
        if (one.size > 0) {
            one.openEnvelopes();
            if (tracer != null) {
                tracer.accept(one);
            }
            Acknowledgment.History history = historyOf(one, 0);
            Attempts attempts =
                    history == null ? one.attempts(0) : one.attempts(0).with(history, since, dueAt);
            target.add(one.element(0), one.sequence(0), one.bytes(0), one.envelope(0), attempts);
        }
        return bytes;
    }

    /** Returns whether the next element needs neither tokens, a number nor its history, so that {@link Backend#takeNext} will do. */
    boolean isPlain() {
        return isAlwaysPlain && !backendRate.isLimited();
    }

    /** Moves up to {@code max} elements to an empty batch, as far as there are tokens. */
    void take(Batch batch, int max) {
        if (!isLimited()) {
            takeUnpaid(batch, max);
            return;
        }
        int paid = payUpTo(max == 1 ? backend.available(1) : max);
        if (paid == 0) {
            return;
        }
        takeUnpaid(batch, paid);
        if (batch.size < paid) { // another consumer got the rest first, or they were too large
            backendRate.refund(paid - batch.size);
            stageRate.refund(paid - batch.size);
            backend.consumers().signalNow();
        }
    }

    /** Takes as many of some tokens as there are, and returns their number. */
    int payUpTo(int count) {
        int ofStage = stageRate.take(count, true);
        int ofBoth = backendRate.take(ofStage, true);
        stageRate.refund(ofStage - ofBoth);
        return ofBoth;
    }

    /** Takes all of some tokens, or none. */
    boolean payAll(int count) {
        int ofStage = stageRate.take(count, false);
        if (ofStage > 0 && backendRate.take(count, false) > 0) {
            return true;
        }
        stageRate.refund(ofStage);
        return false;
    }

    /** Returns the nanoseconds until some tokens are there. */
    long untilTokens(int count) {
        return Math.max(backendRate.delay(count), stageRate.delay(count));
    }

    /** Returns the workers that wait for tokens alone. A change of the queue's rate wakes them. */
    Waiters tokenWaiters() {
        return backendRate.waiters();
    }

    /** Returns the nanoseconds until a batch of {@code count} can be taken, or {@link Waiters#FOREVER}. */
    long delay(int count) {
        long delay = backend.delay(count);
        if (delay == Waiters.FOREVER || !hasStageRate) {
            return delay;
        }
        return Math.max(delay, stageRate.delay(count == 1 ? 1 : Math.max(1, Math.min(count, backend.depth()))));
    }

    /** Returns whether elements wait, and the stage's own bucket has too few tokens for them. */
    boolean isThrottledByStage() {
        int waiting = hasStageRate ? backend.depth() : 0;
        return waiting > 0 && stageRate.delay(waiting) > 0;
    }

    /**
     * Returns whether elements wait, and the backend's bucket has less than half of its burst. A slow consumer leaves the
     * bucket nearly full, and one that the limit holds back keeps it nearly empty.
     */
    public boolean isThrottledByBackend() {
        int halfABurst = (int) Math.min((backendRate.burst() + 1) / 2, Integer.MAX_VALUE);
        return backendRate.isLimited() && backend.depth() > 0 && backendRate.delay(halfABurst) > 0;
    }
}
