package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Batch;
import java.util.List;

/** Elements that wait for a retry, or replayed dead letters that wait for a worker. */
final class DeferredBatch extends Waiting {

    final Batch batch;

    /** The lanes of its keys. They stay taken, so that later elements of those keys wait for it. */
    final List<Lane> lanes;

    private final long since;

    DeferredBatch(Batch batch, List<Lane> lanes) {
        this.batch = batch;
        this.lanes = lanes;
        // It is older than what waits behind its keys, even if that arrived while the failing call still ran.
        long oldest = batch.attempts(batch.position).since();
        for (Lane lane : lanes) {
            if (lane.size() > 0 && lane.since() - oldest <= 0) {
                oldest = lane.since() - 1;
            }
        }
        this.since = oldest;
    }

    /** Returns whether it has replayed dead letters, which may be taken in parts. A retry must be taken whole. */
    boolean isReplay() {
        return lanes.isEmpty() && !batch.attempts(batch.position).isRetry();
    }

    @Override
    int size() {
        return batch.remaining();
    }

    @Override
    long since() {
        return since;
    }

    @Override
    long moveTo(Batch target, int count) {
        long bytes = batch.bytesOf(batch.position, batch.position + count);
        batch.moveTo(target, count);
        return bytes;
    }
}
