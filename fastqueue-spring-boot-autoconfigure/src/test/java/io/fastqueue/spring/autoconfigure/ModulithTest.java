package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.returnsFirstArg;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.modulith.events.ApplicationModuleListener;
import org.springframework.modulith.events.config.EventPublicationAutoConfiguration;
import org.springframework.modulith.events.core.EventPublicationRepository;
import org.springframework.modulith.events.core.TargetEventPublication;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

/** Queued listeners under Spring Modulith's real registry. */
class ModulithTest {

    record Placed(long id) {}

    @EnableTransactionManagement
    static class Transactions {}

    static class Single {
        @QueueListener("orders")
        @TransactionalEventListener
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void on(Placed event) {}
    }

    static class Batches {
        @QueueListener("orders")
        @TransactionalEventListener(Placed.class)
        public void on(List<Placed> events) {}
    }

    static class Composed {
        @QueueListener("orders")
        @ApplicationModuleListener
        public void on(Placed event) {}
    }

    static class Unrelated {
        @QueueListener("orders")
        public void on(List<Placed> orders) {}

        @TransactionalEventListener
        public void tracked(Placed event) {}
    }

    private final EventPublicationRepository publications = mock();

    private ApplicationContextRunner application(Class<?> listener) {
        when(publications.create(any())).then(returnsFirstArg());
        return runner("fastqueue.queues.orders.type=" + Placed.class.getName())
                .withConfiguration(AutoConfigurations.of(EventPublicationAutoConfiguration.class))
                .withUserConfiguration(Transactions.class)
                .withBean(EventPublicationRepository.class, () -> publications)
                .withBean(
                        PlatformTransactionManager.class,
                        () -> new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                .withBean(listener);
    }

    private static void publishAndHandle(ApplicationContext context) throws InterruptedException {
        new TransactionTemplate(context.getBean(PlatformTransactionManager.class))
                .executeWithoutResult(status -> context.publishEvent(new Placed(1)));
        QueueListeners listeners = context.getBean(QueueListeners.class);
        assertThat(listeners.awaitIdle(LONG)).isTrue();
        assertThat(listeners.of("orders").stats().handled()).isOne();
    }

    @Test
    void aSingleEventFromMemoryCompletesItsPublication() {
        application(Single.class).run(context -> {
            publishAndHandle(context);
            verify(publications).markCompleted(any(TargetEventPublication.class), any());
        });
    }

    @Test
    void batchesAndCopiesStopTheStartUp(@TempDir Path directory) {
        ApplicationContextRunner copies = application(Single.class)
                .withPropertyValues(
                        "fastqueue.queues.orders.implementation=disk",
                        "fastqueue.queues.orders.disk.directory=" + directory);
        for (ApplicationContextRunner runner : List.of(application(Batches.class), copies)) {
            runner.run(context -> assertThat(context)
                    .getFailure()
                    .hasMessageContainingAll("would never complete", "registry-trigger-annotation"));
        }
    }

    @Test
    void theAdvisedPropertyLeavesBatchesToTheQueue() {
        application(Batches.class)
                .withPropertyValues("spring.modulith.events.registry-trigger-annotation="
                        + ApplicationModuleListener.class.getName())
                .run(context -> {
                    publishAndHandle(context);
                    verify(publications, never()).create(any());
                });
    }

    @Test
    void aBatchListenerThatTakesNoEventsIsNotTheRegistrysConcern() {
        application(Unrelated.class).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void theErrorForAModuleListenerNamesWhatToWrite() {
        application(Composed.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(
                                "@ApplicationModuleListener includes @Async",
                                "@TransactionalEventListener and @Transactional"));
    }
}
