package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The acknowledgment that several results share. Their inputs are done when the last of them is, and have all failed if one
 * of them has.
 */
final class JointAcknowledgment implements Acknowledgment {

    private final List<Acknowledgment> inputs;
    private final AtomicInteger open;
    private final boolean replay;
    private final Set<String> remainingStages;
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();

    private JointAcknowledgment(List<Acknowledgment> inputs, int results) {
        this.inputs = inputs;
        this.open = new AtomicInteger(results);
        boolean allReplays = true;
        for (int i = 0; allReplays && i < inputs.size(); i++) {
            allReplays = inputs.get(i).isReplay();
        }
        this.replay = allReplays;
        this.remainingStages = !replay
                        || inputs.stream()
                                .anyMatch(input -> input.remainingStages().isEmpty())
                ? Set.of()
                : inputs.stream()
                        .flatMap(input -> input.remainingStages().stream())
                        .collect(Collectors.toSet());
    }

    /** Returns the acknowledgment for each of some results, at least one, of some inputs. */
    static Acknowledgment of(List<Acknowledgment> inputs, int results) {
        return inputs.size() == 1 && results == 1 ? inputs.get(0) : new JointAcknowledgment(inputs, results);
    }

    @Override
    public void done() {
        if (open.decrementAndGet() > 0) {
            return;
        }
        Failure first = failure.get();
        for (Acknowledgment input : inputs) {
            if (first == null) {
                input.done();
            } else {
                input.failed(first);
            }
        }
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
    public boolean isReplay() {
        return replay;
    }

    @Override
    public Set<String> remainingStages() {
        return remainingStages;
    }

    @Override
    public boolean isStale() {
        return inputs.stream().allMatch(Acknowledgment::isStale);
    }
}
