package io.fastqueue.disk.internal;

import io.fastqueue.NotDurableException;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.plan.Plan;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The threads of a disk queue. One syncs twice a second and then does the chores. The other starts with the first {@code
 * pushDurably}, and syncs for as long as any result waits. All pushes that come during one sync share the next.
 */
final class Syncer {
    static final long INTERVAL_MILLIS = 500;

    private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(INTERVAL_MILLIS);

    /** Work on the files. */
    interface Chores {
        void run() throws IOException;
    }

    private final String queue;
    private final Writer writer;
    private final FailureLog log;
    private final Chores checkFolder;
    private final Thread periodic;
    private final Thread onDemand;
    private final AtomicBoolean demanded = new AtomicBoolean();
    private final Queue<Runnable> completions = new ConcurrentLinkedQueue<>();
    private volatile boolean idle;
    private volatile boolean stopping;
    private volatile @Nullable String trouble;

    /** A sync counts only if {@code checkFolder} then returns. */
    Syncer(String queue, Writer writer, FailureLog log, Chores checkFolder, Chores chores) {
        this.queue = queue;
        this.writer = writer;
        this.log = log;
        this.checkFolder = checkFolder;
        this.periodic = daemon("-sync", () -> syncAndPause(chores));
        this.onDemand = daemon("-durable", this::syncOnDemand);
    }

    private Thread daemon(String role, Chores step) {
        Thread thread = Plan.threadsNamed(queue + role).newThread(() -> repeat(step));
        thread.setDaemon(true);
        return thread;
    }

    void start() {
        periodic.start();
    }

    /** Says that a result waits. Its caller has appended the record. */
    void demand() {
        if (!demanded.get() && !demanded.getAndSet(true)) {
            onDemand.start();
        }
        if (idle) {
            LockSupport.unpark(onDemand);
        }
    }

    /** The loop allocates nothing, so it outlives a full heap. */
    private void repeat(Chores step) {
        while (!stopping) {
            attempt(step);
        }
    }

    private void syncAndPause(Chores chores) {
        long next = System.nanoTime() + INTERVAL_NANOS;
        try {
            writer.epochMillis = System.currentTimeMillis();
            attempt(this::sync);
            attempt(chores);
        } finally {
            Thread.interrupted();
            if (!stopping) { // a lock may have used up the permit
                LockSupport.parkNanos(next - System.nanoTime());
            }
        }
    }

    /** It sets {@code idle} and then takes the writer's lock, while a push takes that and then reads {@code idle}. */
    private void syncOnDemand() throws IOException {
        complete();
        idle = true;
        boolean wanted = writer.hasWaiting();
        if (!wanted && completions.isEmpty() && !stopping) {
            Thread.interrupted();
            LockSupport.park();
        }
        idle = false;
        if (wanted) {
            sync();
        }
    }

    private void complete() {
        for (Runnable next = completions.peek(); next != null; next = completions.peek()) {
            next.run();
            completions.remove(next); // only now, in case it runs out of memory
        }
    }

    void attempt(Chores work) {
        try {
            work.run();
        } catch (IOException | RuntimeException | Error e) {
            try {
                log.fault(e);
            } catch (OutOfMemoryError ignored) {
                // The work is tried again, and a failure that lasts is logged then.
            }
        }
    }

    /** The monitor keeps a result from completing while an earlier sync still has the name of its file to force. */
    private synchronized void sync() throws IOException {
        Appender.Unsynced unsynced = writer.takeUnsynced();
        try {
            try {
                unsynced.force();
            } finally {
                checkFolder.run(); // its failure is the cause of any other
            }
            trouble = null;
            completeLater(unsynced, result -> result.complete(null));
        } catch (IOException | RuntimeException | Error e) {
            String why = "Cannot sync " + unsynced.log.directory + ": " + e.getMessage();
            trouble = why;
            completeLater(unsynced, result -> result.completeExceptionally(new NotDurableException(queue, why)));
            throw e;
        }
    }

    /** Callbacks run on the thread for results alone, so that a slow one delays no periodic sync. */
    private void completeLater(Appender.Unsynced unsynced, Consumer<CompletableFuture<Void>> outcome) {
        if (!unsynced.waiting.isEmpty()) {
            completions.add(() -> unsynced.waiting.forEach(outcome));
            unsynced.answered = true;
            if (idle) {
                LockSupport.unpark(onDemand);
            }
        }
    }

    /** Returns why the last sync failed, or null. */
    @Nullable
    String trouble() {
        return trouble;
    }

    /** Ends the threads, syncs once more and completes all results. Nothing is appended any more. */
    void stop() {
        stopping = true;
        LockSupport.unpark(periodic);
        LockSupport.unpark(onDemand);
        boolean interrupted = false;
        while (periodic.isAlive()) {
            try {
                periodic.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        attempt(this::sync);
        complete();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
