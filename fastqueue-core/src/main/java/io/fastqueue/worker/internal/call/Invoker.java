package io.fastqueue.worker.internal.call;

import io.fastqueue.PushContext;
import io.fastqueue.internal.Padded;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Transform;
import io.fastqueue.worker.internal.RunControl;
import io.fastqueue.worker.internal.WorkerActivity;
import io.fastqueue.worker.internal.link.CallObserver;
import io.fastqueue.worker.internal.link.Lineage;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.Step;
import io.fastqueue.worker.internal.schedule.Scheduler;
import io.fastqueue.worker.internal.stats.CallSampler;
import io.fastqueue.worker.internal.stats.Counters;
import io.fastqueue.worker.internal.stats.Samples;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one worker's calls to the user's code, each in the context of its push, and counts and now and then times them. */
@SuppressWarnings("unused")
public final class Invoker extends Padded {

    private static final VarHandle CALLING = handle(MethodHandles.lookup(), "calling", long.class);

    public final Counters counters = new Counters();

    public final CallWatch watch;
    public final TimeSlice slice;
    private final int stageIndex;

    private final Step step;
    private final RunControl control;
    private final CallSampler sampler;
    private final @Nullable Supplier<?> capture;
    private final boolean acknowledges;
    private final boolean hasResults;
    private final Consumer<Batch> takeBack;

    /** Whether a first attempt on an element without an envelope needs nothing but the call and its timeout. */
    private final boolean needsOnlyTheCall;

    /** Whether it calls a sink for single elements, straight from the queue. */
    private final boolean isOnlyStage;

    /** Set from a call's exception until the worker has recorded it, so that a stop sees that the call was made. */
    public boolean hasThrown;

    // Written at each call. They are longs, so that the JVM keeps them between the pads.
    private volatile long calling;
    private long untimedCallsLeft;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    /**
     * @param stageIndex the stage's place in the plan
     * @param source the backend of the queue from which the elements first came
     * @param callTimes gets the sampled durations
     * @param alertWatchdog see {@link CallWatch}
     * @param takeBack see {@link Lineage#passOn}
     */
    public Invoker(
            Plan.Stage stage,
            int stageIndex,
            Backend source,
            RunControl control,
            TimeSlice slice,
            Samples callTimes,
            Runnable alertWatchdog,
            Consumer<Batch> takeBack) {
        this.takeBack = takeBack;
        this.step = stage.step();
        this.stageIndex = stageIndex;
        this.control = control;
        this.slice = slice;
        this.sampler = new CallSampler(callTimes);
        this.capture = source.capture();
        this.acknowledges = source.isDurable();
        this.hasResults = step.hasResults();
        this.watch = new CallWatch(
                stage.config().timeout, this::progress, source.throttle().clock(), alertWatchdog);
        this.isOnlyStage = stageIndex == 0 && step.isSimple() && !hasResults;
        this.needsOnlyTheCall = capture == null && step.isSimple();
    }

    public void timeNextCall() {
        untimedCallsLeft = 0;
        sampler.cutGapShort();
    }

    /** Returns whether the thread is in {@link #callAll}, where it may be stuck in the user's code. */
    public boolean isCalling() {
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
     * Makes calls until the batch or its {@link TimeSlice} is done, a pause or halt comes, or one throws. It also stops before any further call
     * that is not a first attempt, since the worker must first get tokens for that. Returns what was thrown, if anything;
     * the batch's position is then at that call's elements.
     */
    public @Nullable Throwable callAll(Batch in, Batch out) {
        CALLING.setRelease(this, 1L);
        try {
            int start = in.position;
            boolean plainly = needsOnlyTheCall && !watch.hasTimeout() && !slice.checksEachCall();
            while (in.position < in.size && mayCall() && (in.position == start || !slice.isOver(in, out))) {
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

    /** Returns whether the first call for a batch's only element needs neither a context, a sample nor a measurement. */
    public boolean mayCallFast(Batch in) {
        return untimedCallsLeft > 0 && needsOnlyTheCall && in.envelope(0) == null && !slice.measuresResults();
    }

    /** Makes a call that {@link #mayCallFast}, after {@link #mayCall}. Returns as {@link #callAll} does. */
    public @Nullable Throwable callFast(Batch in, Batch out) {
        untimedCallsLeft--;
        CALLING.setRelease(this, 1L);
        try {
            Object result = applyInTime(in.element(0));
            boolean halted = checkNotCutShort();
            addResult(in, result, out);
            counters.handled++;
            moveTo(in, 1, halted);
            return null;
        } catch (Throwable error) {
            return thrown(error);
        } finally {
            CALLING.setRelease(this, 0L);
        }
    }

    /**
     * Like {@link #callFast}, for a sink. It then takes and handles further elements, up to the next that is to be timed. Nearly
     * all elements of a listener pass through this loop, which keeps what it can in local variables.
     */
    public @Nullable Throwable sinkEach(Batch in, Scheduler scheduler, WorkerActivity worker) {
        Handler<Object> handler = step.handler;
        boolean hasTimeout = watch.hasTimeout();
        do {
            CALLING.setRelease(this, 1L);
            try {
                if (hasTimeout) {
                    applyInTime(in.element(0));
                } else {
                    handler.handle(in.element(0));
                }
                checkNotCutShort();
                counters.handled++;
                in.position = 1;
            } catch (Throwable error) {
                return thrown(error);
            } finally {
                CALLING.setRelease(this, 0L);
            }
        } while (--untimedCallsLeft > 0 && mayCall() && scheduler.tryTakeNext(worker, in) && in.envelope(0) == null);
        return null;
    }

    /** Returns whether a batch's only element has an envelope, and is for a sink's first attempt that nobody times. */
    public boolean maySinkEnclosed(Batch in) {
        Envelope envelope = in.envelope(0);
        return untimedCallsLeft > 0
                && isOnlyStage
                && envelope != null
                && !(envelope instanceof CallObserver)
                && in.attempts(0).isFresh()
                && !(acknowledges
                        && Objects.requireNonNull(envelope.acknowledgment()).isStale());
    }

    /** Like {@link #sinkEach}, for elements with a context or an acknowledgment ({@code listener-4}, {@code disk-100b}). */
    public @Nullable Throwable sinkEachEnclosed(Batch in, Scheduler scheduler, WorkerActivity worker) {
        do {
            Envelope envelope = Objects.requireNonNull(in.envelope(0));
            CALLING.setRelease(this, 1L);
            try {
                applyEnclosed(in.element(0), envelope);
                checkNotCutShort();
                envelope.acknowledge();
                counters.handled++;
                in.position = 1;
            } catch (Throwable error) {
                return thrown(error);
            } finally {
                CALLING.setRelease(this, 0L);
            }
        } while (--untimedCallsLeft > 0 && mayCall() && scheduler.tryTakeNext(worker, in) && maySinkEnclosed(in));
        return null;
    }

    @SuppressWarnings("try")
    private void applyEnclosed(Object element, Envelope envelope) throws Exception {
        Acknowledgment acknowledgment = envelope.acknowledgment();
        if (acknowledgment != null) {
            acknowledgment.beginCall();
        }
        try (AutoCloseable entered = enter((PushContext) envelope.context())) {
            applyInTime(element);
        } finally {
            if (acknowledgment != null) {
                acknowledgment.endCall();
            }
        }
    }

    private @Nullable Object applyInTime(Object element) throws Exception {
        Object result;
        long call = watch.beginCall();
        try {
            result = step.apply(element);
        } catch (Throwable error) {
            watch.endCall(call, error);
            throw error;
        }
        watch.endCall(call, null);
        return result;
    }

    /** Counts what a simple step has made of a batch's next element, and passes it on if there is anything. */
    private void addResult(Batch in, @Nullable Object result, Batch out) {
        if (result != null) {
            out.add(result, in.sequence(in.position), in.bytes(in.position), null);
            counters.results++;
        } else if (hasResults) {
            counters.filtered++;
        }
    }

    private Throwable thrown(Throwable error) {
        counters.otherCalls++;
        hasThrown = true;
        return error;
    }

    /** Makes a call that is not the stage's own, such as a recoverer's. Returns what it threw, if anything. */
    @SuppressWarnings("try")
    <T> @Nullable Throwable callAside(
            @Nullable PushContext context,
            @Nullable Acknowledgment acknowledgment,
            Handler<? super T> handler,
            T argument) {
        CALLING.setRelease(this, 1L);
        if (acknowledgment != null) {
            acknowledgment.beginCall();
        }
        try (AutoCloseable entered = enter(context)) {
            handler.handle(argument);
            checkNotCutShort();
            return null;
        } catch (Throwable error) {
            return error;
        } finally {
            if (acknowledgment != null) {
                acknowledgment.endCall();
            }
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

    /** Returns whether the worker is still to run. */
    public boolean mayCall() {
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
    // keep what they can in local variables, since each volatile read makes the compiler load every field anew.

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
            addResult(in, result, out);
        } while (moveOn(in, ++index, halted, thread) && index < end);
    }

    /** Counts a call that has returned. Returns whether the next needs nothing but the call. */
    private boolean moveOn(Batch in, int position, boolean halted, Thread thread) {
        counters.handled++;
        moveTo(in, position, halted);
        return control.isRunning() && !slice.isOverdue() && !thread.isInterrupted();
    }

    private void callOnce(Batch in, int count, Batch out) throws Exception {
        int mark = out.size;
        boolean halted;
        Attempts attempts = in.attempts(in.position);
        boolean retry = attempts.isRetry();
        try {
            if (retry) {
                CurrentAttempt.set(attempts.failed() + 1);
            }
            int filtered = acknowledges ? callOnRecord(in, count, out) : callInTime(in, count, out);
            halted = checkNotCutShort();
            counters.filtered += filtered;
            slice.measure(in, count, out, mark);
            if (acknowledges || (capture != null && hasResults)) {
                Lineage.passOn(in, count, out, mark, takeBack);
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

    /** Tells a durable queue for which elements the call is, so that only those are blamed if the process dies in it. */
    private int callOnRecord(Batch in, int count, Batch out) throws Exception {
        in.forEachAcknowledgment(count, Acknowledgment::beginCall);
        try {
            return callInTime(in, count, out);
        } finally {
            in.forEachAcknowledgment(count, Acknowledgment::endCall);
        }
    }

    private int callInTime(Batch in, int count, Batch out) throws Exception {
        int filtered;
        long call = watch.beginCall();
        try {
            filtered = callInContext(in, count, out);
        } catch (Throwable error) {
            watch.endCall(call, error);
            throw error;
        }
        watch.endCall(call, null);
        return filtered;
    }

    @SuppressWarnings("try")
    private int callInContext(Batch in, int count, Batch out) throws Exception {
        try (AutoCloseable entered = enter((PushContext) in.sharedContext(count))) {
            boolean sampled = --untimedCallsLeft < 0;
            return sampled || isObserved(in, count) ? callTimed(in, count, out, sampled) : step.call(in, count, out);
        }
    }

    /** Returns whether one of a batch's next elements is traced. */
    private static boolean isObserved(Batch batch, int count) {
        for (int i = 0; i < count; i++) {
            if (batch.envelope(batch.position + i) instanceof CallObserver) {
                return true;
            }
        }
        return false;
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
