package io.fastqueue.worker.internal;

import io.fastqueue.internal.Acknowledgment;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The acknowledgment that several results share. Their inputs are done when the last of them is, and have all failed if one
 * of them has.
 */
final class JointAcknowledgment implements Acknowledgment {

    private record Failure(String stage, int attempts, Throwable error) {}

    private final List<Acknowledgment> inputs;
    private final AtomicInteger open;
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();

    private JointAcknowledgment(List<Acknowledgment> inputs, int results) {
        this.inputs = inputs;
        this.open = new AtomicInteger(results);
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
                input.failed(first.stage, first.attempts, first.error);
            }
        }
    }

    @Override
    public void failed(String stage, int attempts, Throwable error) {
        failure.compareAndSet(null, new Failure(stage, attempts, error));
        done();
    }

    @Override
    public boolean isStale() {
        return inputs.stream().allMatch(Acknowledgment::isStale);
    }
}
