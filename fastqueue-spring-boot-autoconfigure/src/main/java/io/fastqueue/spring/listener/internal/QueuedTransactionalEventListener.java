package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.producer.PushSynchronization;
import io.fastqueue.worker.Leftover;
import java.lang.reflect.Method;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEvent;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalApplicationListenerMethodAdapter;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Pushes the events that Spring would have called a {@code @TransactionalEventListener} method with.
 *
 * <p>Spring runs the phases that follow a commit in {@code afterCompletion}, whose exceptions it only logs. So that a
 * refusal reaches the publisher, such an event is pushed from the first of these places that applies:
 *
 * <ol>
 *   <li>Just before the commit, if the push will wait for it and JPA has nothing left to flush. A refusal rolls the
 *       transaction back, so nothing is committed without its event. The condition, and a queue that copies its elements,
 *       see the event as the commit writes it.
 *   <li>{@code afterCommit}, if that is known to follow a real commit. The commit stands, and throws the refusal.
 *   <li>{@code afterCompletion}, as Spring does.
 * </ol>
 *
 * <p>An event whose refusal reaches no publisher is handed over as a leftover, as is one that awaited a commit of unknown
 * outcome.
 */
final class QueuedTransactionalEventListener extends TransactionalApplicationListenerMethodAdapter {

    private final EventQueue queue;
    private final BooleanSupplier followsTransactions;

    QueuedTransactionalEventListener(
            String beanName, Class<?> type, Method method, EventQueue queue, BooleanSupplier followsTransactions) {
        super(beanName, type, method);
        this.queue = queue;
        this.followsTransactions = followsTransactions;
        if (getTransactionPhase() != TransactionPhase.BEFORE_COMMIT) {
            // Spring calls this from its own synchronizations, and not for a fallback execution.
            addCallback(new SynchronizationCallback() {
                @Override
                public void postProcessEvent(ApplicationEvent event, @Nullable Throwable failure) {
                    handOverIfRefused(event, failure);
                }
            });
        }
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        TransactionPhase phase = getTransactionPhase();
        if ((phase == TransactionPhase.AFTER_COMMIT || phase == TransactionPhase.AFTER_COMPLETION)
                && TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive()) {
            TransactionSynchronizationManager.registerSynchronization(new PendingEvent(event));
        } else {
            super.onApplicationEvent(event);
        }
    }

    @Override
    public void processEvent(ApplicationEvent event) {
        if (shouldHandle(event)) {
            queue.push(event, resolveArguments(event));
        }
    }

    private void handOverIfRefused(ApplicationEvent event, @Nullable Throwable failure) {
        if (failure instanceof TaskRejectedException) {
            queue.handOver(event, resolveArguments(event), Leftover.Kind.BACKLOG);
        }
    }

    private final class PendingEvent implements TransactionSynchronization {

        private final ApplicationEvent event;
        private final PushSynchronization transaction = PushSynchronization.current();
        private boolean processed;
        private boolean throwsLater;
        private @Nullable RuntimeException failure;

        PendingEvent(ApplicationEvent event) {
            this.event = event;
            if (getTransactionPhase() == TransactionPhase.AFTER_COMMIT
                    && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                    && followsTransactions.getAsBoolean()) {
                transaction.addEvent(this::processOnce);
            }
        }

        @Override
        public int getOrder() {
            return QueuedTransactionalEventListener.this.getOrder();
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            if (!transaction.isReported()) {
                transaction.pushEvents();
            }
        }

        /**
         * An exception from {@code afterCommit} skips the callbacks that follow, such as a cache's evictions. So a failure
         * is thrown by a synchronization that is registered after them.
         */
        @Override
        public void beforeCompletion() {
            if (!processed) {
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        throwFailure();
                    }
                });
                throwsLater = true;
            }
        }

        @Override
        public void afterCommit() {
            if (transaction.isReported()) {
                processAndKeepFailure();
            }
            // An event that the commit itself has published, in a JPA flush for one, has missed beforeCompletion.
            if (!throwsLater) {
                throwFailure();
            }
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_COMMITTED || getTransactionPhase() == TransactionPhase.AFTER_COMPLETION) {
                processAndKeepFailure();
            } else if (transaction.isInDoubt(status) && !processed && shouldHandle(event)) {
                queue.handOver(event, resolveArguments(event), Leftover.Kind.IN_DOUBT);
            }
            handOverIfRefused(event, failure);
            throwFailure(); // for Spring to log
        }

        private void processAndKeepFailure() {
            try {
                processOnce();
            } catch (RuntimeException e) {
                failure = e;
            }
        }

        private void throwFailure() {
            RuntimeException unreported = failure;
            failure = null;
            if (unreported != null) {
                throw unreported;
            }
        }

        private void processOnce() {
            if (!processed) {
                processed = true;
                processEvent(event);
            }
        }
    }
}
