package io.fastqueue.disk.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Envelope;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A record in a consumer's hands: its element's envelope, and the acknowledgment in it. */
final class Delivery extends Envelope implements Acknowledgment {
    /** Is lower than any handle, and so stale. */
    static final long SETTLED = -1;

    final int footprint;
    final int crashes;

    /** Its size against the byte budget. */
    final long size;

    /** The dead letter that it replays, if any. */
    final @Nullable DeadLetterRecord replayed;

    // The take lock guards these. The record may move, so its place is checked before each use.
    long handle;
    SegmentFile segment;
    int at;
    long identity;

    /** The running calls that are marked in the record itself. */
    int runningCalls;

    /** Whether the consumer was told the element's size, which it is only under a byte budget. */
    boolean measured;

    // Null once they are decoded.
    byte @Nullable [] attributes;
    byte @Nullable [] payload;

    private final Deliveries deliveries;
    private final Notes notes;

    /** That of the thread which took it, and usually makes its calls. */
    private final RunningCalls.@Nullable Lane lane;

    /** Where that thread has marked its call. No other uses this. */
    private int slot = RunningCalls.NO_SLOT;

    /** Copies a record to the heap. */
    Delivery(Deliveries deliveries, long handle, SegmentFile segment, int at, @Nullable DeadLetterRecord replayed) {
        super(null, null, null);
        this.deliveries = deliveries;
        this.handle = handle;
        this.segment = segment;
        this.at = at;
        this.identity = segment.identity(at);
        this.lane = replayed == null ? deliveries.runningCalls.lane() : null;
        this.footprint = segment.after(at) - at;
        this.size = segment.size(at);
        this.crashes = segment.state(at) & SegmentFile.CRASHES;
        this.replayed = replayed;
        this.notes = segment.notes(at);
        this.attributes = segment.attributes(at);
        this.payload = segment.payload(at);
    }

    void decoded(Object element, @Nullable PushContext context) {
        fill(element, context);
        attributes = null;
        payload = null;
    }

    @Override
    public Acknowledgment acknowledgment() {
        return this;
    }

    @Override
    public @Nullable History historyIn(String stage) {
        return notes.historyIn(stage, crashes);
    }

    @Override
    public void beginCall() {
        if (lane != null && lane.owner == Thread.currentThread() && slot == RunningCalls.NO_SLOT && !segment.replaced) {
            slot = lane.mark(identity);
            if (slot != RunningCalls.NO_SLOT) {
                return;
            }
        }
        deliveries.countCall(this, 1);
    }

    @Override
    public void endCall() {
        if (lane != null && lane.owner == Thread.currentThread() && slot != RunningCalls.NO_SLOT) {
            lane.clear(slot);
            slot = RunningCalls.NO_SLOT;
        } else {
            deliveries.countCall(this, -1);
        }
    }

    @Override
    public void defer(String stage, int attempts, long dueAtMillis) {
        deliveries.note(this, stored -> stored.withRetry(stage, attempts, dueAtMillis));
    }

    @Override
    public void leaveTo(Set<String> stages) {
        if (!isStale()) {
            int key = deliveries.stageSets.add(stages);
            deliveries.note(this, stored -> stored.withRemainingStages(key));
        }
    }

    @Override
    public void done() {
        deliveries.finish(this);
    }

    @Override
    public void failed(Failure failure) {
        deliveries.deadLetter(this, failure);
    }

    @Override
    public boolean isStale() {
        return deliveries.handles.isStale(handle);
    }

    @Override
    public boolean isReplay() {
        return replayed != null;
    }

    @Override
    public Set<String> remainingStages() {
        Set<String> leftAtStop = deliveries.stageSets.get(notes.remainingStages());
        return replayed != null && leftAtStop.isEmpty() ? replayed.stages : leftAtStop;
    }
}
