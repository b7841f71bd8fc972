package io.fastqueue.spring.internal.producer;

import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FlushModeType;
import java.util.Optional;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Flushes JPA just before the commit of a transaction that has pushes or queued events. The events then show their entities
 * with generated ids and versions. And a duplicate key or an optimistic lock is a plain rollback, whereas a flush that fails
 * within the commit cannot be told from a broken connection, and would leave the pushes in doubt.
 */
final class JpaFlush implements TransactionExecutionListener {
    private final JpaTransactionManager manager;

    private JpaFlush(JpaTransactionManager manager) {
        this.manager = manager;
    }

    /** Returns the listener for a manager, if that is JPA's. */
    static Optional<TransactionExecutionListener> of(TransactionManager manager) {
        return manager instanceof JpaTransactionManager jpa ? Optional.of(new JpaFlush(jpa)) : Optional.empty();
    }

    /** Returns whether the current thread has an entity manager or a Hibernate session, under any manager. */
    static boolean isInUse() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .anyMatch(EntityManagerHolder.class::isInstance);
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        if (SpringTransactions.mayCommit(transaction)
                && PushSynchronization.current().hasPushes()
                && commitWouldFlush()) {
            ((TransactionStatus) transaction).flush();
            PushSynchronization.current().flushed();
        }
    }

    /** Hibernate reports its manual mode, in which a commit writes nothing, as {@code COMMIT}. */
    private boolean commitWouldFlush() {
        EntityManagerFactory factory = manager.getEntityManagerFactory();
        return factory != null
                && TransactionSynchronizationManager.getResource(factory) instanceof EntityManagerHolder holder
                && holder.getEntityManager().getFlushMode() == FlushModeType.AUTO;
    }
}
