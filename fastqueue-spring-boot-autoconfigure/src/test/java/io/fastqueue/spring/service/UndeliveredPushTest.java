package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.fill;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.AfterCommit;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.AfterCompletion;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.AfterRollback;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.BeforeCommit;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.Fallback;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.Plain;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionalEventPublisher;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What the end of a transaction keeps out of a queue reaches the listeners of {@link LeftoverEvent}. */
@ExtendWith(OutputCaptureExtension.class)
class UndeliveredPushTest {

    private final List<String> saved = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> maySave = new CompletableFuture<>();
    private final Manager manager = new Manager();
    private volatile boolean savesSlowly;
    private boolean connectionBreaks;

    private ApplicationContextRunner application(Class<?> listener, String... keys) {
        return mailWith(keys)
                .withBean(listener)
                .withBean(Manager.class, () -> manager)
                .withInitializer(context -> context.addApplicationListener(ApplicationListener.forPayload(this::save)));
    }

    private void save(Object event) {
        if (event instanceof LeftoverEvent left) {
            if (savesSlowly) {
                maySave.join();
            }
            left.leftovers().forEach(one -> saved.add(left.queue() + " " + one.kind() + " " + one.element()));
        }
    }

    private void inTransaction(Consumer<TransactionStatus> work) {
        new TransactionTemplate(manager).executeWithoutResult(work);
    }

    private void withUnknownOutcome(Consumer<TransactionStatus> work) {
        connectionBreaks = true;
        assertThatThrownBy(() -> inTransaction(work)).isInstanceOf(TransactionSystemException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void thePushesOfAnUnknownOutcomeAreHandedOverInDoubtAndFreeTheirRoom(
            boolean onDisk, @TempDir Path directory, CapturedOutput output) {
        String[] keys = onDisk
                ? new String[] {"implementation=disk", "type=java.lang.String", "disk.directory=" + directory}
                : new String[0];
        application(Plain.class, keys).run(context -> {
            withUnknownOutcome(status -> {
                mail(context).push("a");
                mail(context).tryPushBulk(List.of("b", "c"));
            });
            assertThat(saved).containsExactly("mail IN_DOUBT a", "mail IN_DOUBT b", "mail IN_DOUBT c");
            assertThat(output).contains("is unknown. They are " + (onDisk ? "kept as dead letters" : "lost unless"));
            assertThat(mail(context).size()).isZero();
            assertThat(handled(context)).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEventThatAwaitsACommitOfUnknownOutcomeIsHandedOverOnce(boolean transactional) {
        application(AfterCommit.class, "transactional=" + transactional).run(context -> {
            withUnknownOutcome(status -> context.publishEvent("a"));
            assertThat(saved).containsExactly("mail IN_DOUBT a");
            assertThat(handled(context)).isEmpty();
        });
    }

    @Test
    void aRollbackHandsNothingOver() {
        application(AfterCommit.class).run(context -> {
            inTransaction(status -> {
                mail(context).push("a");
                context.publishEvent("b");
                status.setRollbackOnly();
            });
            assertThat(saved).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {AfterRollback.class, AfterCompletion.class})
    void anEventThatIsRefusedAfterARollbackIsHandedOver(Class<?> listener) {
        application(listener).run(context -> {
            fill(context);
            inTransaction(status -> {
                context.publishEvent("a");
                status.setRollbackOnly();
            });
            assertThat(saved).containsExactly("mail BACKLOG a");
        });
    }

    @Test
    void aRefusedEventFromAfterCommitIsHandedOver() {
        application(AfterCommit.class).run(context -> {
            fill(context);
            inTransaction(status -> afterCommit(() -> context.publishEvent("a")));
            assertThat(saved).containsExactly("mail BACKLOG a");
        });
    }

    @Test
    void aRefusalThatAnotherExceptionHidesIsHandedOver() {
        application(AfterCompletion.class).run(context -> {
            fill(context);
            assertThatThrownBy(() -> inTransaction(status -> {
                        context.publishEvent("a");
                        context.publishEvent("b");
                    }))
                    .isInstanceOf(TaskRejectedException.class);
            assertThat(saved).containsExactly("mail BACKLOG b");
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {Plain.class, BeforeCommit.class, AfterCommit.class, AfterCompletion.class})
    void aRefusalThatThePublisherGetsIsNotHandedOver(Class<?> listener) {
        application(listener).run(context -> {
            fill(context);
            assertThatThrownBy(() -> inTransaction(status -> context.publishEvent("a")))
                    .isInstanceOf(TaskRejectedException.class);
            assertThat(saved).isEmpty();
        });
    }

    @Test
    void underAManagerThatIsNoBeanARefusalIsThrownBeforeTheCommitAndHandedOverAfterIt() {
        TransactionTemplate own = new TransactionTemplate(new Manager());
        application(AfterCommit.class).run(context -> {
            fill(context);
            assertThatThrownBy(() -> own.executeWithoutResult(status -> context.publishEvent("a")))
                    .isInstanceOf(TaskRejectedException.class);
            own.setReadOnly(true);
            own.executeWithoutResult(status -> context.publishEvent("b"));
            assertThat(saved).containsExactly("mail BACKLOG b");
        });
    }

    @Test
    void aRefusedFallbackExecutionIsNotHandedOver() {
        application(Fallback.class).run(context -> {
            fill(context);
            assertThatThrownBy(() -> context.publishEvent("a")).isInstanceOf(TaskRejectedException.class);
            assertThat(saved).isEmpty();
        });
    }

    @Test
    void anEventThatIsRefusedAfterAReactiveTransactionIsHandedOverAndTheEventLoopDoesNotWait() {
        savesSlowly = true;
        application(AfterCommit.class).run(context -> {
            fill(context);
            try {
                publishReactively(context, "a").block(Duration.ofSeconds(15));
            } finally {
                maySave.complete(null);
            }
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(saved).containsExactly("mail BACKLOG a"));
        });
    }

    private static Mono<Void> publishReactively(ApplicationContext context, String event) {
        return TransactionalOperator.create(new ReactiveManager())
                .transactional(new TransactionalEventPublisher(context).publishEvent(event))
                .subscribeOn(Schedulers.parallel());
    }

    private static void afterCommit(Runnable work) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                work.run();
            }
        });
    }

    @SuppressWarnings("serial")
    private final class Manager extends AbstractPlatformTransactionManager {
        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            if (connectionBreaks) {
                throw new TransactionSystemException("Connection reset");
            }
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }

    @SuppressWarnings("serial")
    private static final class ReactiveManager extends AbstractReactiveTransactionManager {
        @Override
        protected Object doGetTransaction(
                org.springframework.transaction.reactive.TransactionSynchronizationManager manager) {
            return new Object();
        }

        @Override
        protected Mono<Void> doBegin(
                org.springframework.transaction.reactive.TransactionSynchronizationManager manager,
                Object transaction,
                TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(
                org.springframework.transaction.reactive.TransactionSynchronizationManager manager,
                GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(
                org.springframework.transaction.reactive.TransactionSynchronizationManager manager,
                GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }
}
