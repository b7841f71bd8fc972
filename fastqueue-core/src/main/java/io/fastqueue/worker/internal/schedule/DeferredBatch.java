package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Attempts;
import java.util.List;

/** Elements that wait for a retry, or replayed dead letters that wait for a worker. */
final class DeferredBatch extends Waiting {

    /** How its elements are taken when they are due. */
    enum Kind {
        /** All at once, by one worker. */
        WHOLE,
        /** In batches of any size. It has the unloaded retries, without keys, that fall due together. */
        POOLED,
        /** In batches of any size, which pay their tokens as new elements do. */
        REPLAYS
    }

    final Kind kind;

    /** The lanes of its keys. They stay taken, so that later elements of those keys wait for it. */
    final List<Lane> lanes;

    DeferredBatch(Kind kind, List<Lane> lanes) {
        this.kind = kind;
        this.lanes = lanes;
    }

    /** Returns the time from which it counts as waiting: that of its first failure, but before all that is behind it. */
    long ageFor(Attempts attempts) {
        long since = attempts.since();
        for (int i = 0; i < lanes.size(); i++) {
            Lane lane = lanes.get(i);
            if (lane.size() > 0 && lane.since() - since <= 0) {
                since = lane.since() - 1;
            }
        }
        return since;
    }
}
