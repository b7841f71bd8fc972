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
            proxy.addAdvice(new TransactionalCompletion(method, reader, database));
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object result = invocation.proceed();
        List<FetchedRow> rows = FetchedRow.inCall();
        if (!rows.isEmpty() && rows.get(0).outcomes == reader.outcomes && isListener(invocation)) {
            complete(List.copyOf(rows));
        }
        return result;
    }

    private boolean isListener(MethodInvocation invocation) {
        Class<?> target = Objects.requireNonNull(invocation.getThis()).getClass();
        return AopUtils.getMostSpecificMethod(invocation.getMethod(), target).equals(method);
    }

    private void complete(List<FetchedRow> rows) {
        List<Long> ids = rows.stream().map(fetched -> fetched.row.id()).toList();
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
