package io.fastqueue.spring.internal.producer;

import io.fastqueue.internal.Transaction;
import java.util.HashMap;
import java.util.Map;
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
 */
public final class PushSynchronization implements TransactionSynchronization, PriorityOrdered {
    private static final Object KEY = PushSynchronization.class;

    private final Transaction pushes = new Transaction();
    private final Map<Object, Integer> savepoints = new HashMap<>();
    private boolean managerReports;
    private boolean commitBegan;
    private boolean committed;

    private PushSynchronization() {}

    /** Returns that of the current transaction, and registers it if it is new. */
    public static PushSynchronization current() {
        if (TransactionSynchronizationManager.getResource(KEY) instanceof PushSynchronization bound) {
            return bound;
        }
        PushSynchronization created = new PushSynchronization();
        TransactionSynchronizationManager.registerSynchronization(created);
        created.resume();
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

    boolean hasDurablePushes() {
        return pushes.hasDurablePushes();
    }

    /** Hears that the manager will report the start of the commit, by {@link #commitBegins}. */
    void managerReports() {
        managerReports = true;
    }

    /** Throws if the pushes cannot be stored, which makes the manager roll back. */
    void commitBegins() {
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
        TransactionSynchronizationManager.unbindResource(KEY);
    }

    @Override
    public void resume() {
        TransactionSynchronizationManager.bindResource(KEY, this);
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
    }

    @Override
    public void afterCommit() {
        committed = true;
        pushes.commit();
    }

    @Override
    public void afterCompletion(int status) {
        TransactionSynchronizationManager.unbindResourceIfPossible(KEY);
        if (status == STATUS_COMMITTED) {
            pushes.commit();
        } else if (isInDoubt(status)) {
            pushes.abandon();
        } else {
            pushes.rollBackTo(0);
        }
    }
}
