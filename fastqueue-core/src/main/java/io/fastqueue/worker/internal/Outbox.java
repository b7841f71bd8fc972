package io.fastqueue.worker.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One worker's finished results, on their way to the stages that follow. Where the pipeline branches, each of those gets a
 * copy. What a pause or halt keeps from a link stays here, so no line gets it twice.
 */
final class Outbox {
    private final List<Stage> successors;

    /** What each successor has yet to get. */
    private final @Nullable Batch[] pending;

    private boolean loaded;

    Outbox(List<Stage> successors) {
        this.successors = successors;
        this.pending = new Batch[successors.size()];
    }

    boolean isLoaded() {
        return loaded;
    }

    /** Takes over the results. If memory runs out, it has taken nothing. */
    void load(Batch results) {
        if (pending.length == 1) {
            pending[0] = results;
        } else {
            Batch[] copies = Lineage.fork(results, successors);
            for (Batch copy : copies) {
                copy.ticket = results.ticket;
                copy.span = results.span;
            }
            System.arraycopy(copies, 0, pending, 0, copies.length);
        }
        loaded = true;
    }

    /** Gives every link its results, first those that have room. Returns false if a pause or halt cuts that short. */
    boolean deliver(WorkerActivity worker) throws InterruptedException {
        for (int i = 0; i < pending.length; i++) {
            offer(i);
        }
        for (int i = 0; i < pending.length; i++) {
            Batch results = pending[i];
            if (results != null && !awaitRoom(worker, i, results)) {
                return false;
            }
        }
        loaded = false;
        return true;
    }

    private boolean awaitRoom(WorkerActivity worker, int line, Batch results) throws InterruptedException {
        successors.forEach(Stage::signal);
        return worker.await(successors.get(line).link().awaitRoom(results), () -> {
            boolean taken = offer(line);
            successors.get(line).signal(); // also after a refusal, which ends a linger
            return taken;
        });
    }

    private boolean offer(int line) {
        Batch results = pending[line];
        if (results == null || successors.get(line).link().offer(results)) {
            pending[line] = null;
            return true;
        }
        return false;
    }

    /** Lists the results that have not left, as the backlog of the stages that they were for. */
    void collect(Leftovers into) {
        for (int i = 0; i < pending.length; i++) {
            Batch results = pending[i];
            if (results != null) {
                results.collect(into, 0, 0, successors.get(i).name);
            }
        }
    }
}
