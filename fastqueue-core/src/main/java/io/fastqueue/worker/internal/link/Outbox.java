package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Batch;
import io.fastqueue.worker.internal.WorkCollector;
import io.fastqueue.worker.internal.WorkerActivity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One worker's finished results, on their way to the stages that follow. Where the pipeline branches, each branch gets a
 * copy. What a pause or halt keeps from a link stays here, so that no branch gets it twice.
 */
public final class Outbox {

    private final List<Branch> branches;

    /** What each branch has yet to get. */
    private final @Nullable Batch[] pending;

    private boolean loaded;

    public Outbox(List<Branch> branches) {
        this.branches = branches;
        this.pending = new Batch[branches.size()];
    }

    public boolean isLoaded() {
        return loaded;
    }

    /**
     * The short way for the results of one call that need no reordering: copies them to the only link, and clears the
     * batch. Returns false, and does nothing, if there are several links or no room. It wakes nobody.
     */
    public boolean tryPassOn(Batch results) {
        if (results.size == 0) {
            return true;
        }
        if (pending.length > 1 || !branches.get(0).link().offerCopy(results)) {
            return false;
        }
        results.clear();
        return true;
    }

    /** Takes over the results. If memory runs out, it has taken nothing. */
    public void load(Batch results) {
        if (pending.length == 1) {
            pending[0] = results;
        } else {
            Batch[] copies = Lineage.fork(results, branches);
            for (Batch copy : copies) {
                copy.ticket = results.ticket;
                copy.span = results.span;
            }
            System.arraycopy(copies, 0, pending, 0, copies.length);
        }
        loaded = true;
    }

    /**
     * Gives every link its results, first those that have room. Returns false if a pause or halt cuts that short. The
     * caller then wakes the stages, or does their work.
     */
    public boolean deliver(WorkerActivity worker) throws InterruptedException {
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

    /** Wakes the stages that follow. */
    public void signalAll() {
        branches.forEach(Branch::signal);
    }

    private boolean awaitRoom(WorkerActivity worker, int index, Batch results) throws InterruptedException {
        signalAll();
        Branch branch = branches.get(index);
        return worker.await(branch.link().awaitRoom(results), () -> {
            boolean taken = offer(index);
            branch.signal(); // also after a refusal, which ends a linger
            return taken;
        });
    }

    private boolean offer(int index) {
        Batch results = pending[index];
        if (results == null || branches.get(index).link().offer(results)) {
            pending[index] = null;
            return true;
        }
        return false;
    }

    /** Lists the results that have not left, and then some that were never loaded, as the backlog of the stages that follow. */
    public void collect(WorkCollector into, Batch unloaded) {
        for (int i = 0; i < pending.length; i++) {
            Batch results = pending[i];
            if (results != null) {
                into.append(results, 0, 0, branches.get(i).stage());
            }
        }
        branches.forEach(branch -> into.append(unloaded, 0, 0, branch.stage()));
    }
}
