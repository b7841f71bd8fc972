package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.worker.RetryLaterException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Deletes an element's row in the transaction of its listener method, so that the work and the deletion commit together.
 * It is the innermost advice of the method, so it runs inside any {@code @Transactional}, and only if the method returns.
 *
 * <p>If the row is gone, another instance has finished the element or an operator has discarded it. The transaction is
 * then rolled back. If another instance has locked the row, and may have frozen before its commit, the call is tried again
 * later, so that only this row's key waits.
 */
record TransactionalCompletion(Method method, Reader reader, Database database) implements MethodInterceptor {

    private static final Duration LOCKED_WAIT = Duration.ofSeconds(1);

    /** Advises a listener method, if it is one that finishes before it returns and has a transactional proxy. */
    static void advise(Object bean, Method method, Reader reader, Database database) {
        if (method.getReturnType() == void.class
                && bean instanceof Advised proxy
                && Stream.of(proxy.getAdvisors())
                        .anyMatch(each -> each.getAdvice() instanceof TransactionInterceptor)) {
            reader.outcomes.expectLocks();
            TransactionalCompletion completion = new TransactionalCompletion(method, reader, database);
            proxy.addAdvice(0, (MethodInterceptor) completion::beforeTransaction);
            proxy.addAdvice(completion);
        }
    }

    /** The outermost advice, which runs before the transaction has taken a connection. */
    private @Nullable Object beforeTransaction(MethodInvocation invocation) throws Throwable {
        if (isListenerCall(invocation)) {
            // Otherwise a crash after the commit could bring back an older element of the key, such as a coalesced one.
            if (reader.outcomes.hasUnwritten()) {
                database.run(reader.outcomes::writeAll);
            }
            // A lock may last for hours, and a rollback does not undo all that a method can do.
            List<Long> retried = idsOf(FetchedRow.inCall().stream().filter(fetched -> fetched.row.retry() != null));
            if (!retried.isEmpty()
                    && !database.run(sql -> reader.table.lockedByOthers(sql, retried))
                            .isEmpty()) {
                throw new RetryLaterException(LOCKED_WAIT);
            }
        }
        return invocation.proceed();
    }

    private static List<Long> idsOf(Stream<FetchedRow> rows) {
        return rows.map(fetched -> fetched.row.id()).toList();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object result = invocation.proceed();
        if (isListenerCall(invocation)) {
            complete(List.copyOf(FetchedRow.inCall()));
        }
        return result;
    }

    private boolean isListenerCall(MethodInvocation invocation) {
        List<FetchedRow> rows = FetchedRow.inCall();
        Class<?> target = Objects.requireNonNull(invocation.getThis()).getClass();
        return !rows.isEmpty()
                && rows.get(0).outcomes == reader.outcomes
                && AopUtils.getMostSpecificMethod(invocation.getMethod(), target)
                        .equals(method);
    }

    private void complete(List<FetchedRow> rows) {

        List<Long> ids = idsOf(rows.stream());
        database.runInTransaction(sql -> {
            if (reader.table.lock(sql, ids).size() < ids.size()) {
                undo(rows, !reader.table.lockedByOthers(sql, ids).isEmpty());
                return false;
            }
            reader.table.delete(sql, ids);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    rows.forEach(row -> row.isDeleted = true);
                }
            });
            return true;
        });
    }

    private static void undo(List<FetchedRow> rows, boolean isLocked) {
        TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
        if (isLocked) {
            throw new RetryLaterException(LOCKED_WAIT);
        }
        for (FetchedRow row : rows) { // the others of a batch are read again
            row.isUndone = true;
            row.tenure.end();
        }
    }
}
