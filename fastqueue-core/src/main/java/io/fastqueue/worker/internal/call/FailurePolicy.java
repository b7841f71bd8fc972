package io.fastqueue.worker.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.PushContext;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import io.fastqueue.worker.internal.Causes;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.WorkerActivity;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.deadletter.MemoryDeadLetter;
import io.fastqueue.worker.internal.plan.StageConfig;
import io.fastqueue.worker.internal.schedule.CircuitBreaker;
import io.fastqueue.worker.internal.schedule.FailingKey;
import io.fastqueue.worker.internal.schedule.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Decides what becomes of the elements of a call that threw. The first of these that applies is done:
 *
 * <ol>
 *   <li>A {@link RetryLaterException} is retried after its delay, at no cost in attempts. So is a call that has failed
 *       because the queue's own database was down.
 *   <li>An error that {@link Retry#notOn()} does not name is retried after a back-off, while attempts are left.
 *   <li>A batch is halved, if the user accepts repeated calls, and each half gets one call.
 *   <li>A {@link FailingKey} that has helped to fill half of the dead-letter store gets no more of it. Its elements are
 *       retried once a second, at no cost in attempts, until a call succeeds or there is room again.
 *   <li>The elements go to the recoverer or, if there is none or it throws, become dead letters.
 * </ol>
 */
public final class FailurePolicy {

    private static final double JITTER = 0.25;
    private static final long OUTAGE_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How much of the dead-letter store failing keys may fill. The rest is for all others. */
    private static final double SHARE_OF_FAILING_KEYS = 0.5;

    private final String stage;
    private final Retry retry;
    private final boolean mayDrop;
    private final @Nullable Handler<? super DeadLetter<Object>> recoverer;
    private final Scheduler scheduler;
    private final CircuitBreaker breaker;
    private final LocalDeadLetters deadLetters;
    private final FailureLog log;
    private final LongAdder failed = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private volatile @Nullable String lastError;

    @SuppressWarnings("unchecked")
    public FailurePolicy(
            String stage,
            StageConfig config,
            Scheduler scheduler,
            CircuitBreaker breaker,
            LocalDeadLetters deadLetters,
            FailureLog log) {
        this.stage = stage;
        this.retry = config.retry;
        this.mayDrop = config.deadLetterOverflow == DeadLetterOverflow.DROP_OLDEST;
        this.recoverer = (Handler<? super DeadLetter<Object>>) config.recoverer;
        this.scheduler = scheduler;
        this.breaker = breaker;
        this.deadLetters = deadLetters;
        this.log = log;
    }

    /**
     * Deals with a failed call for a batch's next {@code count} elements. Returns whether they are to be retried, at the time
     * that their {@link Attempts} now give. Otherwise the batch has been split, or has moved past them.
     */
    public boolean onFailure(Batch batch, int count, Throwable error, Invoker invoker, WorkerActivity worker) {
        Attempts before = batch.attempts(batch.position);
        RetryLaterException later = Causes.find(error, RetryLaterException.class);
        if (later != null) {
            retryAfter(NANOSECONDS.convert(later.delay()), batch, count, later, false);
            return true;
        }
        boolean isNewClass = countError(error);
        if (scheduler.isOutage(error)) {
            retryAfter(OUTAGE_WAIT_NANOS, batch, count, error, false);
            return true;
        }
        boolean permanent = isPermanent(error);
        FailingKey key = mayDrop ? null : scheduler.failuresOfKey(worker);
        int start = batch.position;
        boolean retries = false;
        double filled = 0;
        if (!permanent && before.failed() + 1 < retry.maxAttempts()) {
            retryAfter(jitteredBackoff(retry, before.failed() + 1).toNanos(), batch, count, error, true);
            retries = true;
            if (isNewClass || before.failed() > 0) { // the log is too slow to be asked about every first failure
                log.retrying(before.failed() + 1, retry.maxAttempts(), error, (PushContext) batch.sharedContext(count));
            }
        } else if (count > 1 && (retry.maxAttempts() > 1 || before.kind() == Attempts.Kind.REPLAYED)) {
            // An instance of its own makes each half a call of its own; see Attempts.
            batch.setAttempts(start, count, before.after(error, true, 0));
            batch.setAttempts(start, count / 2, before.after(error, true, 0));
        } else if (key != null && key.floodsTheStore() && deadLetters.bounds().filled() >= SHARE_OF_FAILING_KEYS) {
            retryAfter(FailingKey.MAX_WAIT_NANOS, batch, count, error, false);
            retries = true;
        } else {
            batch.setAttempts(start, count, before.after(error, true, 0));
            filled = giveUp(batch, count, invoker);
        }
        slowDown(key, batch.position - start, filled, permanent, error);
        return retries;
    }

    /** Returns whether the error's class differs from that of the one before. */
    private boolean countError(Throwable error) {
        errors.increment();
        String errorClass = RecordedException.classNameOf(error);
        boolean differs = !errorClass.equals(lastError);
        if (differs) {
            lastError = errorClass;
        }
        return differs;
    }

    /** Notes when a batch's next elements are to be retried, also in a durable queue. */
    private void retryAfter(long nanos, Batch batch, int count, Throwable error, boolean counts) {
        Attempts attempts = batch.attempts(batch.position).after(error, counts, nanos);
        batch.setAttempts(batch.position, count, attempts);
        if (Envelope.acknowledgmentOf(batch.envelope(batch.position)) != null) {
            long dueAtMillis = System.currentTimeMillis() + NANOSECONDS.toMillis(nanos) + 1;
            batch.forEachAcknowledgment(count, each -> each.threw(error));
            batch.forEachAcknowledgment(count, each -> each.defer(stage, attempts.failed(), dueAtMillis));
        }
    }

    /**
     * Counts a failed call against its key, and against the stage unless that key was failing already.
     *
     * @param givenUp how many elements have failed for good
     * @param filled the share of the dead-letter store that they fill
     */
    private void slowDown(@Nullable FailingKey key, int givenUp, double filled, boolean permanent, Throwable error) {
        boolean countsForStage = !mayDrop && (key == null || key.isNew() || breaker.isOpen());
        if (key != null && key.onFailure(error, givenUp, filled > 0, !permanent)) {
            log.keySlowed(error);
        }
        if (permanent) {
            breaker.onBadInput();
        } else if (countsForStage && breaker.onFailure(filled)) {
            log.slowed(error);
        }
    }

    private boolean isPermanent(Throwable error) {
        for (Class<? extends Throwable> type : retry.notOn()) {
            if (Causes.find(error, type) != null) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns the back-off plus up to a quarter, at random, so that elements which failed together are not retried
     * together. Near {@code maxBackoff} the range moves down to stay within it, but it never starts below {@code backoff}.
     */
    static Duration jitteredBackoff(Retry retry, int failures) {
        double nanos = (double) NANOSECONDS.convert(retry.backoffAfter(failures));
        double longest = Math.min(nanos * (1 + JITTER), (double) NANOSECONDS.convert(retry.maxBackoff()));
        double shortest = Math.max(longest / (1 + JITTER), (double) NANOSECONDS.convert(retry.backoff()));
        return Duration.ofNanos(
                (long) (shortest * (1 + JITTER * ThreadLocalRandom.current().nextDouble())));
    }

    /** Moves a batch past its next elements, which have failed for good. Returns the share of the store that they fill. */
    public double giveUp(Batch batch, int count, Invoker invoker) {
        Attempts attempts = batch.attempts(batch.position);
        Throwable error = Objects.requireNonNull(attempts.lastError());
        PushContext context = (PushContext) batch.sharedContext(count);
        Instant now = Instant.now();
        List<MemoryDeadLetter> kept = new ArrayList<>();
        double filled = 0;
        int unrecovered = 0;
        int forGood = 0;
        for (int i = batch.position; i < batch.position + count; i++) {
            Envelope envelope = batch.envelope(i);
            Acknowledgment acknowledgment = Envelope.acknowledgmentOf(envelope);
            DeadLetter<Object> letter = new DeadLetter<>(
                    DeadLetterIds.SHARED.next(),
                    batch.element(i),
                    error,
                    attempts.failed(),
                    now,
                    stage,
                    batch.sequence(i),
                    (PushContext) Envelope.contextOf(envelope));
            boolean recovered = recover(letter, acknowledgment, invoker);
            unrecovered += recovered ? 0 : 1;
            boolean isFinal = recovered || acknowledgment == null || acknowledgment.isFailureFinal();
            forGood += isFinal ? 1 : 0;
            if (acknowledgment == null && !recovered) {
                long bytes = batch.bytes(i);
                kept.add(new MemoryDeadLetter(letter, bytes, () -> replay(letter, bytes)));
            } else if (acknowledgment != null && recovered) {
                acknowledgment.done();
            } else if (acknowledgment != null) {
                acknowledgment.failed(
                        new Acknowledgment.Failure(stage, Set.of(stage), attempts.failed(), error, mayDrop));
                filled += isFinal ? 1.0 / deadLetters.bounds().capacity() : 0;
            }
        }
        filled += deadLetters.add(kept, mayDrop);
        failed.add(forGood);
        batch.position += count;
        if (forGood > 0) {
            log.failed(forGood, attempts.failed(), unrecovered == 0, error, context);
        }
        return filled;
    }

    private boolean replay(DeadLetter<Object> letter, long bytes) {
        scheduler.replay(letter, bytes);
        return true;
    }

    /** Returns whether the recoverer has taken a letter. A halted worker begins no call, so a stop gets the letter. */
    private boolean recover(DeadLetter<Object> letter, @Nullable Acknowledgment acknowledgment, Invoker invoker) {
        Handler<? super DeadLetter<Object>> handler = recoverer;
        if (handler == null || invoker.isHalted()) {
            return false;
        }
        Throwable error = invoker.callAside(letter.context(), acknowledgment, handler, letter);
        if (error != null) {
            log.notRecovered(error, letter.context());
        }
        return error == null;
    }

    /** Returns how many elements have failed for good. */
    public long failed() {
        return failed.sum();
    }

    /** Returns how many calls have thrown, other than to ask for a later retry. */
    public long errors() {
        return errors.sum();
    }

    /** Returns the class of what the last of those calls threw. */
    public @Nullable String lastError() {
        return lastError;
    }
}
