package io.fastqueue.worker.internal;

import io.fastqueue.internal.backend.Batch;

/** Is shown all that a halted consumer's workers, schedulers and links still have. */
public interface WorkCollector {

    /**
     * Notes the elements of a batch from an index on. A worker that outlasted its stop may still be adding to the batch.
     *
     * @param inCall how many of the first are in a call now
     * @param stage the stage whose inputs they are
     */
    void append(Batch batch, int from, int inCall, String stage);
}
