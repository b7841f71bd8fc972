package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The acknowledgment of the inputs of a {@code mapBatch} call, any of which may be the source of any result. If a result
 * fails, it finds the input to blame. Once all results are finished, the inputs go back to the stage for a call each. What
 * that call returns has one source, and goes to the branches that failed. Only an input that fails again is a dead letter.
 *
 * <p>Two rules spare the good inputs. Both compare results, and without an {@code equals} neither applies.
 *
 * <ul>
 *   <li>If there are as many results as inputs, those at the failed positions go first. If each gives the very result that
 *       failed there, the others are done. That they fail again would prove nothing: in an outage every input does.
 *   <li>An input is done if it gives only results that have succeeded already.
 * </ul>
 *
 * <p>A function that drops what it has seen before returns nothing the second time. So if no lone call passes anything on,
 * the inputs that gave nothing become dead letters.
 *
 * <p><b>Memory ordering.</b> Each slot of the arrays is written by one thread, which then counts down. They are read by
 * the thread that reaches zero, and by the lone calls that it schedules.
 */
final class BatchAcknowledgment extends JointAcknowledgment {

    /** A name that no stage has. An element's crashes are in its history for every stage. */
    private static final String ANY_STAGE = "";

    private final Batch elements;
    private final Object[] results;
    private final boolean areDropped;
    private final boolean followsCrash;
    private final Consumer<Batch> scheduler;

    /** For each result, whether it has failed. */
    private final boolean[] failed;

    /** For each input, its lone call if it has been given one. */
    private final @Nullable LoneCall[] loneCalls;

    private final AtomicInteger openLoneCalls = new AtomicInteger();

    /**
     * @param elements the inputs, which it keeps
     * @param areDropped whether the call left these inputs out, and returned others that are blamed for their own failures
     * @param scheduler takes an input back to the stage
     */
    BatchAcknowledgment(Batch elements, Object[] results, boolean areDropped, Consumer<Batch> scheduler) {
        super(
                IntStream.range(0, elements.size)
                        .mapToObj(i -> Objects.requireNonNull(Envelope.acknowledgmentOf(elements.envelope(i))))
                        .toList(),
                results.length);
        this.elements = elements;
        this.results = results;
        this.areDropped = areDropped;
        History history = historyIn(ANY_STAGE);
        this.followsCrash = history != null && history.crashes() > 0;
        this.scheduler = scheduler;
        this.failed = new boolean[results.length];
        this.loneCalls = new LoneCall[elements.size];
    }

    /** Returns the acknowledgment of the result at an index. */
    Acknowledgment ofResult(int index) {
        return new Result(index);
    }

    @Override
    public boolean isFailureFinal() {
        return false;
    }

    @Override
    void settle(@Nullable Failure outcome) {
        if (outcome == null) {
            super.settle(null);
        } else {
            callAlone(inputsWhere(input -> !hasResultPerInput() || failed[input]), outcome);
        }
    }

    private boolean hasResultPerInput() {
        return !areDropped && results.length == inputs.size();
    }

    private int[] inputsWhere(IntPredicate test) {
        return IntStream.range(0, inputs.size()).filter(test).toArray();
    }

    private void callAlone(int[] suspects, Failure failure) {
        openLoneCalls.set(suspects.length);
        for (int input : suspects) {
            LoneCall call = new LoneCall(input, failure);
            loneCalls[input] = call;
            Envelope envelope = new Envelope(null, Envelope.contextOf(elements.envelope(input)), call);
            Batch one = new Batch(1);
            one.add(
                    elements.element(input),
                    elements.sequence(input),
                    elements.bytes(input),
                    envelope,
                    Attempts.alone());
            scheduler.accept(one);
        }
    }

    /** Settles the inputs that are left or, if the failure is not yet explained, gives them lone calls too. */
    private void afterLoneCalls(Failure failure) {
        List<LoneCall> made = Arrays.stream(loneCalls).filter(Objects::nonNull).toList();
        int[] untried = inputsWhere(input -> loneCalls[input] == null);
        if (untried.length > 0 && !made.stream().allMatch(call -> call.finding == Finding.FAILED_RESULT)) {
            callAlone(untried, failure);
            return;
        }
        Arrays.stream(untried).forEach(input -> inputs.get(input).done());
        boolean accountedFor = areDropped || made.stream().anyMatch(LoneCall::hasPassedOn);
        made.stream()
                .filter(call -> call.finding == Finding.NO_RESULT)
                .forEach(call -> report(inputs.get(call.input), accountedFor ? null : failure));
    }

    /** Returns whether the call had a result that equals this one, and every such result has succeeded. */
    private boolean hasSucceeded(Object result) {
        int[] equal = IntStream.range(0, results.length)
                .filter(index -> Objects.deepEquals(results[index], result))
                .toArray();
        return equal.length > 0 && Arrays.stream(equal).noneMatch(index -> failed[index]);
    }

    /**
     * The acknowledgment of one result. Its outcome concerns all inputs, but its calls are recorded for the input at its
     * position. A wrong guess there loses nothing, whereas one result's wait, if recorded for all, would hold up the whole
     * batch after a restart.
     */
    private final class Result extends JointAcknowledgment {

        private final int index;

        Result(int index) {
            super(List.of(BatchAcknowledgment.this), 1);
            this.index = index;
        }

        private Acknowledgment likelySource() {
            List<Acknowledgment> all = BatchAcknowledgment.this.inputs;
            return all.get(Math.min(index, all.size() - 1));
        }

        /** After a crash every input is blamed for the next, until all are suspects and get calls of their own. */
        private Acknowledgment blamedForCrash() {
            return followsCrash ? BatchAcknowledgment.this : likelySource();
        }

        @Override
        public void beginCall() {
            blamedForCrash().beginCall();
        }

        @Override
        public void endCall() {
            blamedForCrash().endCall();
        }

        @Override
        public @Nullable History historyIn(String stage) {
            return hasResultPerInput() ? likelySource().historyIn(stage) : null;
        }

        @Override
        public void defer(String stage, int attempts, long dueAtMillis) {
            if (hasResultPerInput()) {
                likelySource().defer(stage, attempts, dueAtMillis);
            }
        }

        @Override
        void settle(@Nullable Failure outcome) {
            failed[index] = outcome != null;
            super.settle(outcome);
        }
    }

    /** What a lone call has returned. */
    private enum Finding {
        NOT_RETURNED,
        NO_RESULT,
        /** Only results that have succeeded already. */
        SUCCEEDED_RESULTS,
        /** The result that failed at the input's position. */
        FAILED_RESULT,
        OTHER_RESULTS
    }

    /** The acknowledgment of an input that has gone back for a call of its own. */
    final class LoneCall extends JointAcknowledgment {

        private final int input;
        private final Failure cause;
        private Finding finding = Finding.NOT_RETURNED;

        private LoneCall(int input, Failure cause) {
            super(List.of(BatchAcknowledgment.this.inputs.get(input)), 1);
            this.input = input;
            this.cause = cause;
        }

        /** Looks at what a call has added to a batch from index {@code first} on, and removes it if it is a repeat. */
        void onReturn(Batch out, int first) {
            if (finding != Finding.NOT_RETURNED) {
                return; // the call of a later stage
            }
            if (out.size == first) {
                finding = Finding.NO_RESULT;
            } else if (IntStream.range(first, out.size).allMatch(index -> hasSucceeded(out.element(index)))) {
                finding = Finding.SUCCEEDED_RESULTS;
                out.truncate(first);
            } else {
                boolean same = hasResultPerInput()
                        && out.size == first + 1
                        && Objects.deepEquals(results[input], out.element(first));
                finding = same ? Finding.FAILED_RESULT : Finding.OTHER_RESULTS;
            }
        }

        private boolean hasPassedOn() {
            return finding == Finding.FAILED_RESULT || finding == Finding.OTHER_RESULTS;
        }

        @Override
        void settle(@Nullable Failure outcome) {
            if (finding != Finding.NO_RESULT) {
                super.settle(outcome);
            }
            if (openLoneCalls.decrementAndGet() == 0) {
                afterLoneCalls(cause);
            }
        }

        @Override
        public Set<String> remainingStages() {
            return cause.stages();
        }

        @Override
        List<Acknowledgment> heldBack() {
            return List.of(BatchAcknowledgment.this);
        }
    }
}
