package io.fastqueue.spring.internal.producer;

import io.fastqueue.internal.Overdraft;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.PushJournal;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Ties pushes to the read-write Spring transaction of their thread.
 *
 * <p>During {@code afterCommit} callbacks Spring still reports the transaction as active, and only a synchronization that
 * was registered before the commit knows better. So this also listens to the transaction managers of the context, and
 * registers one as each transaction begins. Under another manager, such a push takes effect when those callbacks are over.
 * The managers also report when a commit begins, which is after the last callback that could prevent it.
 */
final class SpringTransactions implements Transactions, TransactionExecutionListener, BeanPostProcessor {
    static final boolean HAS_JPA = Stream.of(
                    "org.springframework.orm.jpa.JpaTransactionManager", "jakarta.persistence.EntityManager")
            .allMatch(name -> ClassUtils.isPresent(name, SpringTransactions.class.getClassLoader()));

    /** An overdraft, and what Spring had bound to its thread when it began. */
    private record Debt(Overdraft overdraft, List<Object> resources) {}

    private final Map<Thread, Debt> debts = Collections.synchronizedMap(new WeakHashMap<>());

    /** Listens to the managers that a context makes from now on, and returns the rules for its queues. */
    static ProducerRules install(ConfigurableListableBeanFactory beans, BooleanSupplier mayBlock) {
        SpringTransactions transactions = new SpringTransactions();
        beans.addBeanPostProcessor(transactions);
        return new ProducerRules(
                transactions, mayBlock, transactions::overdraft, ProducerRules.NONE.handOver(), PushJournal.NONE);
    }

    @Override
    public boolean mayBeActive() {
        return TransactionSynchronizationManager.isActualTransactionActive() && !Producers.ignoresTransaction();
    }

    @Override
    public @Nullable Transaction current() {
        boolean follows = mayBeActive()
                && TransactionSynchronizationManager.isSynchronizationActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        return follows ? PushSynchronization.current().transaction() : null;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            // addListener would fail on an immutable list.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            if (HAS_JPA) {
                JpaFlush.of(manager).ifPresent(listeners::add);
            }
            listeners.add(this);
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    /** Returns the overdraft of the current thread, if that is in a transaction of any kind. */
    private @Nullable Overdraft overdraft() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                ? debts.computeIfAbsent(Thread.currentThread(), thread -> new Debt(new Overdraft(), boundResources()))
                        .overdraft()
                : null;
    }

    private static List<Object> boundResources() {
        return List.copyOf(TransactionSynchronizationManager.getResourceMap().values());
    }

    /**
     * Has a thread repay its overdraft, unless it still holds a connection: that of a suspended transaction, or of an entity
     * manager that stays open for a whole request.
     */
    @Override
    public void beforeBegin(TransactionExecution transaction) {
        Debt debt = debts.get(Thread.currentThread());
        if (debt != null
                && transaction instanceof DefaultTransactionStatus status
                && status.getSuspendedResources() == null
                && Collections.disjoint(debt.resources(), boundResources())) {
            debts.remove(Thread.currentThread());
            debt.overdraft().repay();
        }
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure == null && isSynchronizedWithThread(transaction)) {
            PushSynchronization.current().managerReports();
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        if (mayCommit(transaction)) {
            PushSynchronization.current().commitBegins();
        }
    }

    /** JPA and JTA roll a rollback-only transaction back by way of a commit. */
    static boolean mayCommit(TransactionExecution transaction) {
        return isSynchronizedWithThread(transaction) && !transaction.isRollbackOnly();
    }

    /** Managers also report savepoints and reactive transactions. */
    private static boolean isSynchronizedWithThread(TransactionExecution transaction) {
        return transaction instanceof TransactionStatus
                && transaction.isNewTransaction()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }
}
