package io.fastqueue.worker.internal;

import io.fastqueue.internal.Feed;
import io.fastqueue.internal.Padded;
import io.fastqueue.internal.Upstream;
import io.fastqueue.internal.Waiter;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Rhythm.Phase;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The worker loop: take a batch, call the user's code, retry, keep what still fails, pass the results on.
 *
 * <p><b>Stopping loses nothing.</b> All work in progress is in this object and not on the thread's stack. Under any
 * order but {@code RUN} the loop leaves it there and returns, and the same or a new thread later picks it up.
 *
 * <p><b>Collecting.</b> Only the worker's thread writes its batches and counters. Another thread collects them once
 * this one has ended, or is still {@code calling} well after a halt. From there a worker only moves its batch's position
 * forward, so what is collected may include an element that is just finishing, but misses none. The loop pays for no
 * full fence here: what it stored before it could see the halt has had {@link Crews}' last wait to become visible.
 *
 * <p><b>Idleness.</b> {@code activity} is odd while the worker may hold or be taking elements: two equal even readings
 * prove that it was idle in between.
 */
public final class Worker extends Padded {

    /** What the crew wants of a worker. */
    enum Order {
        RUN,
        PAUSE,
        HALT
    }

    /** A young batch spares every store into it the collector's card marking. */
    private static final int BATCHES_PER_RENEWAL = 256;

    private static final Duration REST_AFTER_FAULT = Duration.ofMillis(100);
    private static final VarHandle CALLING = handle(MethodHandles.lookup(), "calling", boolean.class);

    final Job job;
    final int index;
    final @Nullable Rhythm rhythm;
    volatile Order order = Order.HALT;

    private final Crew crew;
    private final Intake intake;
    private final Caller caller;
    private final boolean takesBatches;
    private final boolean hasReceipts;
    private final int maxBatch;

    private volatile long activity;
    private volatile boolean unfinished;
    private volatile boolean calling;

    private Batch batch = new Batch(1);
    private Batch results = new Batch(0);
    private int batchesUntilRenewal;

    // Of the call that is next, if it has been made before.
    private int failures;
    private @Nullable Throwable lastError;

    private long handled;
    private long passedOn;
    private long filtered;
    private long failed;
    private long retried;

    Worker(Crew crew, int index) {
        this.crew = crew;
        this.job = crew.job;
        this.index = index;
        this.intake = job.intake();
        this.caller =
                new Caller(job.step(), crew.callTimes, Job.feedOf(job.queue()).capture());
        this.takesBatches = job.step().takesBatches();
        this.hasReceipts = job.queue() instanceof Upstream;
        Exit exit = job.exit();
        this.maxBatch = exit == null ? job.batchSize() : Math.min(job.batchSize(), exit.capacity());
        this.rhythm = job.staged() ? new Rhythm(maxBatch) : null;
    }

    void run() {
        Feed feed = Job.feedOf(job.queue());
        feed.consuming(true);
        try {
            while (crew.awaitRun(this)) {
                toggleActivity();
                try {
                    work();
                } catch (InterruptedException expected) {
                    // Only an order stops a worker, and the loop reads that next.
                } catch (RuntimeException | Error fault) {
                    job.deadLetters().logFault(fault);
                    crew.rest(this, REST_AFTER_FAULT);
                } finally {
                    enter(Phase.STARVED);
                    unfinished = batch.remaining() > 0 || (batch.size > 0 && job.exit() != null);
                    toggleActivity();
                }
            }
        } finally {
            feed.consuming(false);
        }
    }

    private void work() throws InterruptedException {
        if (batch.size > 0 && !resume()) {
            return;
        }
        unfinished = false;
        while (order == Order.RUN) {
            if (--batchesUntilRenewal < 0) {
                batchesUntilRenewal = BATCHES_PER_RENEWAL;
                batch = new Batch(1);
            }
            if (intake.take(this, batch, rhythm == null || takesBatches ? maxBatch : rhythm.portion())) {
                if (job.exit() != null) {
                    results = new Batch(batch.size);
                }
                if (!complete()) {
                    return;
                }
            }
        }
    }

    /** Completes a batch that was put aside. It pays again, since old tokens would add to a bucket that has refilled. */
    private boolean resume() throws InterruptedException {
        batch.openEnvelopes(); // memory may have run out as the intake did this
        return (batch.remaining() == 0 || intake.recharge(this, batch.remaining())) && complete();
    }

    /** Works through the batch and passes its results on. Returns false if an order cuts that short. */
    private boolean complete() throws InterruptedException {
        enter(Phase.BUSY);
        for (Throwable error = callAll(batch, results); error != null; error = callAll(batch, results)) {
            if (!recover(error)) {
                return false;
            }
        }
        if (batch.remaining() > 0 || order == Order.HALT) {
            return false;
        }
        if (rhythm != null) {
            rhythm.done(batch.size);
            if (!passOn()) {
                return false;
            }
            rhythm.enter(Phase.STARVED);
        }
        batch.clear();
        intake.finished();
        return true;
    }

    /** Makes calls until the batch is done, an order comes or one throws. Returns what was thrown, if anything. */
    private @Nullable Throwable callAll(Batch in, Batch out) {
        CALLING.setRelease(this, true);
        try {
            while (in.position < in.size && mayCall()) {
                int plain = lastError == null ? caller.skipPlain(in) : 0;
                if (plain > 0) {
                    callPlainly(in, in.position + plain, out);
                } else if (!hasReceipts || in.skipStale(nextCount()) == 0) {
                    callOnce(in, out);
                } else {
                    forgetFailures();
                }
            }
            return null;
        } catch (Throwable error) {
            retried += lastError == null ? 0 : nextCount();
            lastError = error;
            return error;
        } finally {
            CALLING.setRelease(this, false);
        }
    }

    private boolean mayCall() {
        Thread.interrupted(); // a flag that one call left set must not fail the next
        return order == Order.RUN;
    }

    /** The loop that nearly all elements take: first attempts that are neither timed nor in a context. */
    private void callPlainly(Batch in, int end, Batch out) throws Exception {
        Step step = job.step();
        int index = in.position;
        do {
            Object result = step.apply(in.element(index));
            if (result != null) {
                out.add(result, in.sequence(index), in.bytes(index), null);
                passedOn++;
            } else if (job.exit() != null) {
                filtered++;
            }
            handled++;
            moveTo(in, ++index);
        } while (index < end && mayCall());
    }

    private void callOnce(Batch in, Batch out) throws Exception {
        int count = nextCount();
        int mark = out.size;
        try {
            filtered += caller.call(in, count, out);
            if (hasReceipts) {
                JointReceipt.passOn(in, count, out, mark);
            }
        } catch (Throwable error) {
            out.truncate(mark);
            throw error;
        }
        handled += count;
        passedOn += out.size - mark;
        moveTo(in, in.position + count);
        if (lastError != null) {
            retried += count;
            forgetFailures();
        }
    }

    private void moveTo(Batch in, int position) {
        if (order == Order.HALT) {
            VarHandle.releaseFence(); // a collector that sees the new position must see the results
        }
        in.position = position;
    }

    /** Gets ready for another attempt, or gives the elements up. Returns false if an order comes first. */
    private boolean recover(Throwable error) throws InterruptedException {
        if (order == Order.HALT) {
            return false; // probably our own interrupt, so no verdict on the elements
        }
        Thread.interrupted(); // a flag that the call left set would close a log's channel
        int count = nextCount();
        if (++failures < job.retry().maxAttempts()) {
            crew.rest(this, job.retry().backoffAfter(failures));
            return order == Order.RUN && intake.recharge(this, count);
        }
        bury(batch, count, error, failures);
        batch.position += count;
        forgetFailures();
        return true;
    }

    /** Makes dead letters of the next elements of a batch. */
    void bury(Batch in, int count, Throwable error, int attempts) {
        job.deadLetters().add(job, in, count, error, attempts);
        failed += count;
    }

    private void forgetFailures() {
        failures = 0;
        lastError = null;
    }

    private int nextCount() {
        return takesBatches ? batch.remaining() : 1;
    }

    private boolean passOn() throws InterruptedException {
        Exit exit = job.exit();
        if (exit == null) {
            return true;
        }
        long ticket = batch.ticket;
        Batch out = results;
        Batch none = new Batch(0);
        if (exit.offer(ticket, out) || await(exit.awaitRoom(ticket, out), () -> exit.offer(ticket, out))) {
            results = none;
            return true;
        }
        return false;
    }

    private void enter(Phase phase) {
        if (rhythm != null) {
            rhythm.enter(phase);
        }
    }

    /** Waits, with work in hand, until an attempt succeeds. Returns false on timeout or if held up by an order. */
    boolean await(Waiter waiter, BooleanSupplier attempt) throws InterruptedException {
        return waiter.until(this::isHeld).retry(attempt);
    }

    /** Like {@link #await}, but with nothing in hand: between attempts the worker counts as idle. */
    boolean idle(Waiter waiter, BooleanSupplier attempt) throws InterruptedException {
        toggleActivity();
        try {
            return await(waiter, () -> attemptActively(waiter, attempt));
        } finally {
            if (activity % 2 == 0) {
                toggleActivity();
            }
        }
    }

    private boolean attemptActively(Waiter waiter, BooleanSupplier attempt) {
        if (isHeld()) {
            return false;
        }
        toggleActivity();
        if (!attempt.getAsBoolean()) {
            toggleActivity();
            return false;
        }
        if (waiter.hasParked()) {
            caller.sampleNext();
        }
        return true;
    }

    /** Takes a lock, counting as idle while another worker has it. */
    void idleFor(Lock lock) throws InterruptedException {
        toggleActivity();
        try {
            lock.lockInterruptibly();
        } finally {
            toggleActivity();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // one writer
    private void toggleActivity() {
        activity++;
    }

    boolean isHeld() {
        return order != Order.RUN;
    }

    /** Returns whether a shutdown is under way, so that lingering would only waste its time. */
    boolean isHurried() {
        return crew.isHurried();
    }

    long activity() {
        return activity;
    }

    /** Returns whether an order has left this worker with a batch. */
    boolean hasUnfinishedWork() {
        return unfinished;
    }

    boolean isCalling() {
        return calling;
    }

    Counters counters() {
        VarHandle.acquireFence();
        return new Counters(handled, passedOn, filtered, failed, retried);
    }

    long ticket() {
        return batch.ticket;
    }

    /** Lists the work in progress of a halted worker: its results as {@code nextStage}'s backlog, and its inputs. */
    void collect(List<Leftover<?>> into, String nextStage) {
        batch.openEnvelopes(); // as in resume
        boolean begun = calling || lastError != null;
        int position = batch.position;
        int interruptedEnd = !begun ? position : takesBatches ? batch.size : position + 1;
        VarHandle.acquireFence();
        results.collect(into, 0, results.size, Leftover.Kind.BACKLOG, nextStage, null);
        batch.collect(into, position, interruptedEnd, Leftover.Kind.INTERRUPTED, job.name(), lastError);
        batch.collect(into, interruptedEnd, batch.size, Leftover.Kind.BACKLOG, job.name(), null);
    }
}
