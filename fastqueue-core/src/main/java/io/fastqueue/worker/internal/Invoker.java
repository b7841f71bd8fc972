package io.fastqueue.worker.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.Padded;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Transform;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one worker's calls to the user's code, each in the context of its push, and counts and now and then times them. */
@SuppressWarnings("unused")
final class Invoker extends Padded {

    private static final VarHandle CALLING = handle(MethodHandles.lookup(), "calling", long.class);

    final Counters counters = new Counters();

    final CallWatch watch;
    final Portion portion;
    private final int stageIndex;

    private final Step step;
    private final RunControl control;
    private final CallSampler sampler;
    private final @Nullable Supplier<?> capture;
    private final boolean acknowledges;
    private final boolean hasResults;

    /** Whether a first attempt on an element without an envelope needs nothing but the call. */
    private final boolean mayCallPlainly;

    /** Set from a call's exception until the worker has recorded it, so that a stop sees that the call was made. */
    boolean hasThrown;

    // Written at each call. They are longs, so that the JVM keeps them between the pads.
    private volatile long calling;
    private long untimedCallsLeft;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    Invoker(Stage stage, RunControl control) {
        this.step = stage.step;
        this.control = control;
        this.sampler = new CallSampler(stage.callTimes);
        this.capture = stage.source.view.capture();
        this.acknowledges = stage.source.durable != null;
        this.portion = new Portion(stage);
        this.stageIndex = stage.index;
        this.hasResults = !stage.successors.isEmpty();
        this.watch = new CallWatch(stage.config.timeout, this::progress, stage.source.view.clock());
        this.mayCallPlainly = capture == null && !watch.hasTimeout() && step.isSimple();
    }

    void timeNextCall() {
        untimedCallsLeft = 0;
        sampler.cutGapShort();
    }

    /** Returns whether the thread is in {@link #callAll}, where it may be stuck in the user's code. */
    boolean isCalling() {
        return calling != 0;
    }

    boolean isHalted() {
        return control.isHalted();
    }

    /** Returns a number that changes with each call, for the {@link CallWatch}. */
    private long progress() {
        return isCalling() ? counters.handled + counters.otherCalls : CallWatch.NO_CALL;
    }

    /**
     * Makes calls until the batch or its {@link Portion} is done, a pause or halt comes, or one throws. It also stops before any further call
     * that is not a first attempt, since the worker must first get tokens for that. Returns what was thrown, if anything;
     * the batch's position is then at that call's elements.
     */
    @Nullable
    Throwable callAll(Batch in, Batch out) {
        CALLING.setRelease(this, 1L);
        try {
            int start = in.position;
            boolean plainly = mayCallPlainly && !portion.checksEachCall();
            while (in.position < in.size && mayCall() && (in.position == start || !portion.isOver(in, out))) {
                int plain = plainly ? in.plainAhead((int) untimedCallsLeft) : 0;
                if (plain > 0) {
                    untimedCallsLeft -= plain;
                    callPlainly(in, in.position + plain, out);
                } else if (in.position > start && !in.attempts(in.position).isFresh()) {
                    break;
                } else if (!acknowledges || in.skipStale(step.inputsOfNextCall(in)) == 0) {
                    callOnce(in, step.inputsOfNextCall(in), out);
                }
            }
            return null;
        } catch (Throwable error) {
            return thrown(error);
        } finally {
            CALLING.setRelease(this, 0L);
        }
    }

    /**
     * Takes single elements into an empty batch and handles them, for as long as each needs nothing but the call. That
     * spares a plain listener the rest of the worker loop, which would take a third of its time ({@code listener-1}). Returns
     * as {@link #callAll} does. A pause or halt may leave an element in the batch.
     */
    @Nullable
    Throwable callSingles(Dispatcher dispatcher, Batch in) {
        boolean bare = mayCallPlainly && !acknowledges;
        while (bare && untimedCallsLeft > 0 && control.isRunning() && dispatcher.tryTakeSingle(in) && mayCall()) {
            untimedCallsLeft--;
            CALLING.setRelease(this, 1L);
            try {
                step.apply(in.element(0));
                checkNotCutShort();
                counters.handled++;
                in.clear();
            } catch (Throwable error) {
                return thrown(error);
            } finally {
                CALLING.setRelease(this, 0L);
            }
        }
        return null;
    }

    private Throwable thrown(Throwable error) {
        counters.otherCalls++;
        hasThrown = true;
        return error;
    }

    /** Makes a call that is not the stage's own, such as a recoverer's. Returns what it threw, if anything. */
    @SuppressWarnings("try")
    <T> @Nullable Throwable callAside(@Nullable PushContext context, Handler<? super T> handler, T argument) {
        CALLING.setRelease(this, 1L);
        try (AutoCloseable entered = enter(context)) {
            handler.handle(argument);
            checkNotCutShort();
            return null;
        } catch (Throwable error) {
            return error;
        } finally {
            Thread.interrupted();
            counters.otherCalls++;
            CALLING.setRelease(this, 0L);
        }
    }

    /**
     * Enters a push's context. Without one, on a queue that captures contexts, it captures and enters the worker's own, so
     * that leaving it undoes whatever the call has put on the thread.
     */
    private @Nullable AutoCloseable enter(@Nullable PushContext context) {
        PushContext entered = context == null && capture != null ? (PushContext) capture.get() : context;
        return entered == null ? null : entered.enter();
    }

    /**
     * Returns whether a halt has come during a call. It throws if the call has returned from the stop's interrupt with the
     * flag set, since it has then probably given up.
     */
    private boolean checkNotCutShort() throws InterruptedException {
        boolean halted = control.isHalted();
        if (halted && Thread.interrupted()) {
            throw new InterruptedException("A stop interrupted the call");
        }
        return halted;
    }

    private boolean mayCall() {
        Thread.interrupted(); // a flag that one call left set must not fail the next
        return control.isRunning();
    }

    /** The loops that nearly all elements take. */
    private void callPlainly(Batch in, int end, Batch out) throws Exception {
        if (!hasResults) {
            sinkAll(in, end);
        } else if (step.isMap() && out.prepareToFollow(in, end - in.position)) {
            mapAll(in, end, out);
        } else {
            passAll(in, end, out);
        }
    }

    // A loop for each kind of step gives the JIT a profile for each, which is a third faster (pipeline-light). They
    // keep
    // what they can in local variables, since each volatile read makes the compiler load every field anew.

    private void sinkAll(Batch in, int end) throws Exception {
        Handler<Object> handler = step.handler;
        Thread thread = Thread.currentThread();
        @Nullable Object[] elements = in.elements;
        int index = in.position;
        do {
            handler.handle(Objects.requireNonNull(elements[index]));
        } while (moveOn(in, ++index, checkNotCutShort(), thread) && index < end);
    }

    private void mapAll(Batch in, int end, Batch out) throws Exception {
        Transform<Object, ?> function = step.transform;
        Thread thread = Thread.currentThread();
        @Nullable Object[] elements = in.elements;
        int index = in.position;
        boolean halted;
        do {
            Object result = Step.present(function.apply(Objects.requireNonNull(elements[index])));
            halted = checkNotCutShort();
            out.addFollowing(result);
            counters.results++;
        } while (moveOn(in, ++index, halted, thread) && index < end);
    }

    private void passAll(Batch in, int end, Batch out) throws Exception {
        Thread thread = Thread.currentThread();
        int index = in.position;
        boolean halted;
        do {
            Object result = step.apply(in.element(index));
            halted = checkNotCutShort();
            if (result != null) {
                out.add(result, in.sequence(index), in.bytes(index), null);
                counters.results++;
            } else {
                counters.filtered++;
            }
        } while (moveOn(in, ++index, halted, thread) && index < end);
    }

    /** Counts a call that has returned. Returns whether the next needs nothing but the call. */
    private boolean moveOn(Batch in, int position, boolean halted, Thread thread) {
        counters.handled++;
        moveTo(in, position, halted);
        return control.isRunning() && !portion.isOverdue() && !thread.isInterrupted();
    }

    private void callOnce(Batch in, int count, Batch out) throws Exception {
        int mark = out.size;
        boolean halted;
        Attempts attempts = in.attempts(in.position);
        boolean retry = attempts.lastError() != null;
        try {
            if (retry) {
                CurrentAttempt.set(attempts.failed() + 1);
            }
            int filtered = watch.hasTimeout() ? callWithTimeout(in, count, out) : callInContext(in, count, out);
            halted = checkNotCutShort();
            counters.filtered += filtered;
            portion.measure(in, out, mark);
            if (acknowledges || (capture != null && hasResults)) {
                Lineage.passOn(in, count, out, mark);
            }
        } catch (Throwable error) {
            out.truncate(mark);
            throw error;
        } finally {
            if (retry) {
                counters.retried += count;
                CurrentAttempt.set(1);
            }
        }
        counters.handled += count;
        counters.results += out.size - mark;
        moveTo(in, in.position + count, halted);
    }

    private int callWithTimeout(Batch in, int count, Batch out) throws Exception {
        int filtered;
        watch.beginCall();
        try {
            filtered = callInContext(in, count, out);
        } catch (Throwable error) {
            watch.endCall(error);
            throw error;
        }
        watch.endCall(null);
        return filtered;
    }

    @SuppressWarnings("try")
    private int callInContext(Batch in, int count, Batch out) throws Exception {
        try (AutoCloseable entered = enter((PushContext) in.sharedContext(count))) {
            boolean sampled = --untimedCallsLeft < 0;
            return sampled || in.isObserved(count) ? callTimed(in, count, out, sampled) : step.call(in, count, out);
        }
    }

    private int callTimed(Batch in, int count, Batch out, boolean sampled) throws Exception {
        long start = System.nanoTime();
        long end;
        int filtered;
        try {
            filtered = step.call(in, count, out);
        } finally {
            end = System.nanoTime();
            if (sampled) {
                untimedCallsLeft = sampler.record(start, end);
            }
        }
        for (int i = 0; i < count; i++) {
            if (in.envelope(in.position + i) instanceof CallObserver observer) {
                observer.called(stageIndex, end - start, i >= count - filtered);
            }
        }
        return filtered;
    }

    private static void moveTo(Batch in, int position, boolean halted) {
        if (halted) {
            VarHandle.releaseFence(); // a collector that sees the new position must see the results
        }
        in.position = position;
    }
}
