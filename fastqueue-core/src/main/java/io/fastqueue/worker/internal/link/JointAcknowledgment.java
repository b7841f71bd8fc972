package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The acknowledgment that several results share. Their inputs are done when the last of them is, and have all failed if one
 * of them has.
 */
class JointAcknowledgment implements Acknowledgment {

    /** They are all on their way to the same stages. */
    final List<Acknowledgment> inputs;

    private final AtomicInteger open;
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();

    JointAcknowledgment(List<Acknowledgment> inputs, int results) {
        this.inputs = inputs;
        this.open = new AtomicInteger(results);
    }

    /** Returns the acknowledgment for each of some results, at least one, of some inputs. */
    static Acknowledgment of(List<Acknowledgment> inputs, int results) {
        return inputs.size() == 1 && results == 1 ? inputs.get(0) : new JointAcknowledgment(inputs, results);
    }

    @Override
    public void done() {
        if (open.decrementAndGet() == 0) {
            settle(failure.get());
        }
    }

    /** Passes the outcome on, once the last result has one. The failure is null if all have succeeded. */
    void settle(@Nullable Failure outcome) {
        for (int i = 0; i < inputs.size(); i++) {
            report(inputs.get(i), outcome);
        }
    }

    static void report(Acknowledgment input, @Nullable Failure outcome) {
        if (outcome == null) {
            input.done();
        } else {
            input.failed(outcome);
        }
    }

    /** Returns the acknowledgments that cannot be settled before this one is. */
    List<Acknowledgment> heldBack() {
        return inputs;
    }

    /** Returns the stages in which its results have failed so far. */
    Set<String> failedStages() {
        Failure soFar = failure.get();
        return soFar == null ? Set.of() : soFar.stages();
    }

    @Override
    public void failed(Failure next) {
        failure.updateAndGet(first -> first == null ? next : both(first, next));
        done();
    }

    private static Failure both(Failure first, Failure next) {
        Set<String> stages = new HashSet<>(first.stages());
        stages.addAll(next.stages());
        return new Failure(first.stage(), stages, first.attempts(), first.error(), first.mayDrop() && next.mayDrop());
    }

    /** Returns the most that any input has been through. */
    @Override
    public @Nullable History historyIn(String stage) {
        History most = null;
        for (int i = 0; i < inputs.size(); i++) {
            History own = inputs.get(i).historyIn(stage);
            if (own != null) {
                most = most == null
                        ? own
                        : new History(
                                Math.max(most.crashes(), own.crashes()),
                                Math.max(most.attempts(), own.attempts()),
                                Math.max(most.dueAtMillis(), own.dueAtMillis()));
            }
        }
        return most;
    }

    @Override
    public void beginCall() {
        inputs.forEach(Acknowledgment::beginCall);
    }

    @Override
    public void endCall() {
        inputs.forEach(Acknowledgment::endCall);
    }

    @Override
    public void defer(String stage, int attempts, long dueAtMillis) {
        inputs.forEach(input -> input.defer(stage, attempts, dueAtMillis));
    }

    @Override
    public boolean isFailureFinal() {
        return inputs.stream().anyMatch(Acknowledgment::isFailureFinal);
    }

    @Override
    public Set<String> remainingStages() {
        return inputs.get(0).remainingStages();
    }

    /** A stale element is skipped without an outcome, so nothing that is still ours may be waiting for it. */
    @Override
    public boolean isStale() {
        return heldBack().stream().allMatch(Acknowledgment::isStale);
    }
}
