package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.AfterCommit;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionSynchronizationRegistry;
import jakarta.transaction.UserTransaction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring's real JTA manager joins a transaction that was begun outside it, and that the test ends. */
class JtaTest {
    private final List<Synchronization> registered = new ArrayList<>();
    private final List<String> saved = new CopyOnWriteArrayList<>();
    private final JtaTransactionManager manager = new JtaTransactionManager();

    @BeforeEach
    void beginOutsideSpring() throws Exception {
        UserTransaction transaction = mock();
        when(transaction.getStatus()).thenReturn(Status.STATUS_ACTIVE);
        TransactionSynchronizationRegistry registry = mock();
        doAnswer(call -> registered.add(call.getArgument(0))).when(registry).registerInterposedSynchronization(any());
        manager.setUserTransaction(transaction);
        manager.setTransactionSynchronizationRegistry(registry);
        manager.setAutodetectTransactionManager(false);
    }

    private ApplicationContextRunner application(String... keys) {
        return mailWith(keys)
                .withBean(AfterCommit.class)
                .withBean(JtaTransactionManager.class, () -> manager)
                .withInitializer(context -> context.addApplicationListener(ApplicationListener.forPayload(this::save)));
    }

    private void save(Object event) {
        if (event instanceof LeftoverEvent left) {
            left.leftovers().forEach(one -> saved.add(one.kind() + " " + one.element()));
        }
    }

    private void pushAndPublish(ApplicationContext context) {
        new TransactionTemplate(manager).executeWithoutResult(status -> {
            mail(context).push("push");
            context.publishEvent("event");
        });
    }

    private void complete(int status) {
        registered.forEach(synchronization -> synchronization.afterCompletion(status));
        registered.clear();
    }

    @Test
    void pushesWaitForTheOuterCommit() {
        application().run(context -> {
            pushAndPublish(context);
            assertThat(handled(context)).isEmpty();
            complete(Status.STATUS_COMMITTED);
            assertThat(handled(context)).containsExactly("push", "event");
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {Status.STATUS_COMMITTED, Status.STATUS_ROLLEDBACK})
    void anEventFollowsTheOuterTransactionEvenIfItsQueueDoesNot(int outcome) {
        application("transactional=false").run(context -> {
            pushAndPublish(context);
            assertThat(handled(context)).containsExactly("push");
            complete(outcome);
            assertThat(handled(context).contains("event")).isEqualTo(outcome == Status.STATUS_COMMITTED);
        });
    }

    @Test
    void aTimeOutOnAnotherThreadDropsThePushesAndLeavesNothingForTheNextTransaction() {
        application().run(context -> {
            pushAndPublish(context);
            CompletableFuture.runAsync(() -> complete(Status.STATUS_ROLLEDBACK)).join();
            assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();

            pushAndPublish(context);
            complete(Status.STATUS_ROLLEDBACK);

            assertThat(handled(context)).isEmpty();
            assertThat(mail(context).size()).isZero();
            assertThat(saved).isEmpty();
        });
    }

    @Test
    void anUnknownOutcomeIsInDoubt() {
        application().run(context -> {
            pushAndPublish(context);
            complete(Status.STATUS_UNKNOWN);
            assertThat(saved).containsExactly("IN_DOUBT push", "IN_DOUBT event");
        });
    }
}
