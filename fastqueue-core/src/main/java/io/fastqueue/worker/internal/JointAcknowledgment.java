package io.fastqueue.worker.internal;

import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Envelope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The acknowledgment that all results of one call share. Nobody knows which of them came from which input, so the inputs are
 * done when the last result is, and have all failed if one result has.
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

    /** Passes the acknowledgments of a batch's next {@code count} elements on to the results from index {@code first} on. */
    static void passOn(Batch in, int count, Batch out, int first) {
        int results = out.size - first;
        if (results == 0) {
            for (int i = 0; i < count; i++) {
                acknowledgmentAt(in, i).done();
            }
        } else if (count > 1 || results > 1) { // a lone element's envelope travels with its lone result
            List<Acknowledgment> inputs = new ArrayList<>(count);
            for (int i = 0; i < count; i++) {
                inputs.add(acknowledgmentAt(in, i));
            }
            Acknowledgment joint = new JointAcknowledgment(inputs, results);
            Envelope plain = new Envelope(null, null, joint);
            for (int i = first; i < out.size; i++) {
                Envelope own = out.envelope(i);
                out.setEnvelope(i, own == null ? plain : own.with(own.context(), joint));
            }
        }
    }

    private static Acknowledgment acknowledgmentAt(Batch batch, int offset) {
        return Objects.requireNonNull(Envelope.acknowledgmentOf(batch.envelope(batch.position + offset)));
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
