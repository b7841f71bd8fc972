package io.fastqueue.spring.internal.producer;

import io.fastqueue.internal.Transaction;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Commits or rolls back the pushes of one Spring transaction. It runs before all other synchronizations, so that what
 * those push comes later, and an exception of theirs cannot hold it up.
 *
 * <p>Spring's status does not say whether the outcome is known. A commit that fails with a {@code DataAccessException},
 * as on a broken connection, is reported as rolled back, and a rollback that fails as unknown. So this notes whether the
 * commit began. No callback gets that exception, so a flush that fails within the commit is in doubt too.
 *
 * <p>Pushes to durable queues are stored when the manager reports that the commit begins. A manager that reports nothing
 * offers no callback that is sure to come before the commit and can still prevent it. There, each is stored as it is made.
 *
 * <p>Nor does a manager report a JTA transaction that Spring has only joined. There Spring calls {@code afterCommit} when its
 * own scope ends, and {@code afterCompletion} when JTA's does, perhaps on another thread. So without reports, only the latter
 * counts, and nothing is bound to the thread.
 */
public final class PushSynchronization implements TransactionSynchronization, PriorityOrdered {
    private static final Object KEY = PushSynchronization.class;

    private final Transaction pushes = new Transaction();
    private final Map<Object, Integer> savepoints = new HashMap<>();
    private final Queue<Runnable> events = new ArrayDeque<>();
    private boolean awaitsFlush;
    private boolean managerReports;
    private boolean commitBegan;
    private boolean committed;

    private PushSynchronization() {}

    /** Returns that of the current transaction, and registers it if it is new. */
    public static PushSynchronization current() {
        if (TransactionSynchronizationManager.getResource(KEY) instanceof PushSynchronization bound) {
            return bound;
        }
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof PushSynchronization found) {
                return found;
            }
        }
        PushSynchronization created = new PushSynchronization();
        TransactionSynchronizationManager.registerSynchronization(created);
        return created;
    }

    /** Returns what further pushes join, or null after the commit. */
    @Nullable
    Transaction transaction() {
        if (!managerReports) {
            pushes.prepare();
        }
        return committed ? null : pushes;
    }

    boolean hasPushes() {
        return pushes.savepoint() > 0 || !events.isEmpty();
    }

    /** Takes the push of an event, to run as late before the commit as it can. It never runs if JPA has yet to flush. */
    public void addEvent(Runnable push) {
        events.add(push);
    }

    /** Runs the pushes of the events so far. What they throw prevents the commit. */
    public void pushEvents() {
        while (!awaitsFlush && !events.isEmpty()) {
            events.remove().run();
        }
    }

    void flushed() {
        awaitsFlush = false;
    }

    /** Returns whether the manager reports the commit, so that {@code afterCommit} is known to follow a real one. */
    public boolean isReported() {
        return managerReports;
    }

    /** Hears that the manager will report the start of the commit, by {@link #commitBegins}. */
    void managerReports() {
        if (!managerReports) { // a nested JTA transaction begins within the same synchronizations
            managerReports = true;
            resume();
        }
    }

    /** Throws if the pushes cannot be stored, which makes the manager roll back. */
    void commitBegins() {
        pushEvents();
        pushes.prepare();
        commitBegan = true;
    }

    /** Returns whether a transaction that has completed with this status may or may not have committed. */
    public boolean isInDoubt(int status) {
        // A synchronization that is registered during beforeCommit misses that callback.
        return status != STATUS_COMMITTED && (commitBegan || (!managerReports && status == STATUS_UNKNOWN));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        if (managerReports) {
            TransactionSynchronizationManager.unbindResource(KEY);
        }
    }

    @Override
    public void resume() {
        if (managerReports) {
            TransactionSynchronizationManager.bindResource(KEY, this);
        }
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, pushes.savepoint());
    }

    /** An unknown savepoint was set before the first push. */
    @Override
    public void savepointRollback(Object savepoint) {
        pushes.rollBackTo(savepoints.getOrDefault(savepoint, 0));
    }

    /** Without the manager's report, this is the last sign of a commit, though a later callback may still prevent it. */
    @Override
    public void beforeCommit(boolean readOnly) {
        commitBegan = !managerReports;
        awaitsFlush = SpringTransactions.HAS_JPA && JpaFlush.isInUse();
    }

    @Override
    public void afterCommit() {
        commitBegan = false; // whatever status follows is the true one
        if (managerReports) {
            committed = true;
            pushes.commit();
        }
    }

    @Override
    public void afterCompletion(int status) {
        suspend();
        if (status == STATUS_COMMITTED) {
            pushes.commit();
        } else if (isInDoubt(status)) {
            pushes.abandon();
        } else {
            pushes.rollBackTo(0);
        }
    }
}
