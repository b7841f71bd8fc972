package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.internal.WorkCollector;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Works out at a stop which branches have yet to finish with each element of a durable queue, so that the others do not get
 * it again. A running pipeline keeps no account of that. But whatever is unfinished is in some stage's hands, and its
 * acknowledgment leads back to the elements that it was made from.
 *
 * <p>A branch is recorded by the name of its sink. An earlier stage would stand for all branches behind it, even those that
 * had finished before the last stop.
 */
public final class UnfinishedBranches implements WorkCollector {

    private record Work(Acknowledgment acknowledgment, String stage) {}

    private final List<Branch> sinks;
    private final List<Work> unfinished = new ArrayList<>();
    private final IdentityHashMap<Acknowledgment, Set<String>> sinksToReach = new IdentityHashMap<>();

    /** Takes the last stage of each branch. */
    public UnfinishedBranches(List<Branch> sinks) {
        this.sinks = sinks;
    }

    @Override
    public void append(Batch batch, int from, int inCall, String stage) {
        for (int i = from; sinks.size() > 1 && i < batch.size; i++) {
            Acknowledgment acknowledgment = Envelope.acknowledgmentOf(batch.envelope(i));
            if (acknowledgment != null) {
                unfinished.add(new Work(acknowledgment, stage));
            }
        }
    }

    /**
     * Tells the queue, once all work has been collected. Failures are read only now, since a recoverer that has outlasted the
     * stop may have added one meanwhile.
     */
    public void record() {
        unfinished.forEach(work -> addSinksAfter(work.stage, work.acknowledgment));
        sinksToReach.forEach((acknowledgment, names) -> {
            if (!(acknowledgment instanceof JointAcknowledgment) && !names.isEmpty() && names.size() < sinks.size()) {
                acknowledgment.leaveTo(Set.copyOf(names));
            }
        });
    }

    private void addSinksAfter(String stage, Acknowledgment acknowledgment) {
        for (Branch sink : sinks) {
            if (sink.related().contains(stage)) {
                add(sink, acknowledgment);
            }
        }
    }

    private void add(Branch sink, Acknowledgment acknowledgment) {
        if (!sinksToReach.containsKey(acknowledgment)) {
            sinksToReach.put(acknowledgment, new HashSet<>());
            if (acknowledgment instanceof JointAcknowledgment joint) {
                joint.failedStages().forEach(stage -> addSinksAfter(stage, joint));
            }
        }
        if (sink.isOnTheWayOf(acknowledgment.remainingStages())
                && Objects.requireNonNull(sinksToReach.get(acknowledgment)).add(sink.stage())
                && acknowledgment instanceof JointAcknowledgment joint) {
            joint.heldBack().forEach(input -> add(sink, input));
        }
    }
}
