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
 */
final class PushSynchronization implements TransactionSynchronization, PriorityOrdered {
    private static final Object KEY = PushSynchronization.class;

    private final Transaction pushes = new Transaction();
    private final Map<Object, Integer> savepoints = new HashMap<>();
    private boolean committed;

    private PushSynchronization() {}

    /** Returns that of the current transaction, and registers it if it is new. */
    static PushSynchronization current() {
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
        return committed ? null : pushes;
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

    @Override
    public void afterCommit() {
        committed = true;
        pushes.commit();
    }

    @Override
    public void afterCompletion(int status) {
        TransactionSynchronizationManager.unbindResourceIfPossible(KEY);
        switch (status) {
            case STATUS_COMMITTED -> pushes.commit();
            case STATUS_ROLLED_BACK -> pushes.rollBackTo(0);
            default -> pushes.abandon();
        }
    }
}
