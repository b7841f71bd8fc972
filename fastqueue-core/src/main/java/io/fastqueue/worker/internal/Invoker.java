package io.fastqueue.worker.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.Padded;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one worker's calls to the user's code, each in the context of its push, and counts and now and then times them. */
@SuppressWarnings("unused")
final class Invoker extends Padded {

    private static final VarHandle CALLING = handle(MethodHandles.lookup(), "calling", boolean.class);

    final Counters counters = new Counters();

    private final Step step;
    private final RunControl control;
    private final CallSampler sampler;
    private final @Nullable Supplier<?> capture;
    private final boolean acknowledges;
    private final boolean hasResults;

    /** Whether a first attempt on an element without an envelope needs nothing but the call. */
    private final boolean mayCallPlainly;

    private volatile boolean calling;
    private int untimedCallsLeft;

    Invoker(Stage stage, RunControl control) {
        this.step = stage.step;
        this.control = control;
        this.sampler = new CallSampler(stage.callTimes);
        this.capture = stage.source.view.capture();
        this.acknowledges = stage.source.durable != null;
        this.hasResults = stage.downstream != null;
        this.mayCallPlainly = capture == null && step.isSimple();
    }

    void timeNextCall() {
        untimedCallsLeft = 0;
    }

    /** Returns whether the thread is in {@link #callAll}, where it may be stuck in the user's code. */
    boolean isCalling() {
        return calling;
    }

    /**
     * Makes calls until the batch is done, a pause or halt comes, or one throws. Returns what was thrown, if anything;
     * the batch's position is then at that call's elements.
     */
    @Nullable
    Throwable callAll(Batch in, Batch out) {
        CALLING.setRelease(this, true);
        try {
            while (in.position < in.size && mayCall()) {
                int plain = mayCallPlainly ? in.plainAhead(untimedCallsLeft) : 0;
                if (plain > 0) {
                    untimedCallsLeft -= plain;
                    callPlainly(in, in.position + plain, out);
                } else if (!acknowledges || in.skipStale(step.inputsOfNextCall(in)) == 0) {
                    callOnce(in, step.inputsOfNextCall(in), out);
                }
            }
            return null;
        } catch (Throwable error) {
            return error;
        } finally {
            CALLING.setRelease(this, false);
        }
    }

    private boolean mayCall() {
        Thread.interrupted(); // a flag that one call left set must not fail the next
        return control.isRunning();
    }

    /** The loop that nearly all elements take. */
    private void callPlainly(Batch in, int end, Batch out) throws Exception {
        int index = in.position;
        do {
            Object result = step.apply(in.element(index));
            if (result != null) {
                out.add(result, in.sequence(index), in.bytes(index), null);
                counters.results++;
            } else if (hasResults) {
                counters.filtered++;
            }
            counters.handled++;
            moveTo(in, ++index);
        } while (index < end && mayCall());
    }

    private void callOnce(Batch in, int count, Batch out) throws Exception {
        int mark = out.size;
        int retries = in.attempts(in.position).lastError() == null ? 0 : count;
        try {
            counters.filtered += callInContext(in, count, out);
            if (acknowledges) {
                JointAcknowledgment.passOn(in, count, out, mark);
            }
        } catch (Throwable error) {
            out.truncate(mark);
            throw error;
        } finally {
            counters.retried += retries;
        }
        counters.handled += count;
        counters.results += out.size - mark;
        moveTo(in, in.position + count);
    }

    @SuppressWarnings("try")
    private int callInContext(Batch in, int count, Batch out) throws Exception {
        PushContext context = (PushContext) in.sharedContext(count);
        if (context == null && capture != null) {
            context = (PushContext) capture.get(); // the worker's own, so that leaving it undoes what the call has set
        }
        try (AutoCloseable entered = context == null ? null : context.enter()) {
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
                observer.called(end - start, i >= count - filtered);
            }
        }
        return filtered;
    }

    private void moveTo(Batch in, int position) {
        if (control.isHalted()) {
            VarHandle.releaseFence(); // a collector that sees the new position must see the results
        }
        in.position = position;
    }
}
