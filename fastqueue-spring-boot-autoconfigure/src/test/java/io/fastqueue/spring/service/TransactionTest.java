package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_SUPPORTS;

import io.fastqueue.IQueue;
import io.fastqueue.Refusal;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.spring.service.OrderDatabase.Access;
import io.fastqueue.spring.service.OrderDatabase.Rows;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@ExtendWith(OutputCaptureExtension.class)
class TransactionTest {
    private static final Duration LONG = Duration.ofSeconds(60);
    private static final int CAPACITY = IQueue.MIN_CAPACITY;

    private ConfigurableApplicationContext context;
    private IQueue<Integer> queue;

    private interface Steps {
        void run() throws Exception;
    }

    @SuppressWarnings("unchecked")
    private void run(Access access, List<Class<?>> beans, List<String> properties, Steps steps) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(FastqueueAutoConfiguration.class))
                .withUserConfiguration(access.configuration)
                .withUserConfiguration(beans.toArray(Class<?>[]::new))
                .withPropertyValues("fastqueue.queues.mail.capacity=" + CAPACITY)
                .withPropertyValues(properties.stream()
                        .map(property -> "fastqueue.queues.mail." + property)
                        .toArray(String[]::new))
                .run(started -> {
                    context = started.getSourceApplicationContext(ConfigurableApplicationContext.class);
                    queue = context.getBean("mail", IQueue.class);
                    steps.run();
                });
    }

    private void run(Access access, Steps steps) {
        run(access, List.of(), List.of(), steps);
    }

    private TransactionTemplate template() {
        return new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
    }

    private void inTransaction(int propagation, Consumer<TransactionStatus> work) {
        TransactionTemplate template = template();
        template.setPropagationBehavior(propagation);
        template.executeWithoutResult(work);
    }

    private void inTransaction(Consumer<TransactionStatus> work) {
        inTransaction(PROPAGATION_REQUIRED, work);
    }

    private List<Integer> delivered() {
        return queue.tryPopBulk(CAPACITY);
    }

    private static void afterCommit(Runnable step) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                step.run();
            }
        });
    }

    static class Mailer {
        final Map<Integer, Boolean> foundRow = new ConcurrentHashMap<>();
        private final Rows rows;

        Mailer(Rows rows) {
            this.rows = rows;
        }

        @QueueListener("mail")
        void send(Integer order) {
            foundRow.put(order, rows.exists(order));
        }
    }

    @ParameterizedTest
    @CsvSource({"JDBC, cqueue", "JDBC, stdqueue", "JPA, cqueue", "JPA, stdqueue"})
    void theHandlerFindsEveryCommittedRowAndNeverRunsForARollback(Access access, String implementation) {
        run(access, List.of(Mailer.class), List.of("implementation=" + implementation), () -> {
            Mailer mailer = context.getBean(Mailer.class);
            for (int i = 0; i < 100; i++) {
                int order = i;
                inTransaction(status -> {
                    context.getBean(Rows.class).insert(order);
                    assertThat(queue.push(order)).isTrue();
                    awaitIdle();
                    assertThat(mailer.foundRow).doesNotContainKey(order);
                    if (order % 5 == 0) {
                        status.setRollbackOnly();
                    }
                });
            }
            awaitIdle();
            assertThat(mailer.foundRow).hasSize(80).doesNotContainValue(false);
            assertThat(mailer.foundRow.keySet()).noneMatch(order -> order % 5 == 0);
            assertThat(queue.size()).isZero();
        });
    }

    private void awaitIdle() {
        assertThatCode(() -> assertThat(context.getBean(QueueListeners.class).awaitIdle(LONG))
                        .isTrue())
                .doesNotThrowAnyException();
    }

    @ParameterizedTest
    @EnumSource
    void aSuspendedTransactionKeepsItsPushesApartFromThoseMadeMeanwhile(Access access) {
        run(access, () -> {
            inTransaction(outer -> {
                queue.push(1);
                inTransaction(PROPAGATION_REQUIRES_NEW, inner -> queue.push(2));
                inTransaction(PROPAGATION_REQUIRES_NEW, inner -> {
                    queue.push(3);
                    inner.setRollbackOnly();
                });
                inTransaction(PROPAGATION_NOT_SUPPORTED, none -> queue.push(4));
                inTransaction(joined -> queue.tryPushBulk(List.of(5, 6)));
                assertThat(delivered()).containsExactly(2, 4);
            });
            assertThat(delivered()).containsExactly(1, 5, 6);
        });
    }

    @Test
    void aRollbackToASavepointUndoesOnlyWhatFollowedIt() {
        run(Access.JDBC, () -> {
            inTransaction(outer -> {
                inTransaction(PROPAGATION_NESTED, beforeAnyPush -> {
                    queue.push(1);
                    beforeAnyPush.setRollbackOnly();
                });
                queue.push(2);
                inTransaction(PROPAGATION_NESTED, kept -> queue.push(3));
                Object savepoint = outer.createSavepoint();
                queue.push(4);
                inTransaction(PROPAGATION_NESTED, keptAtFirst -> queue.push(5));
                outer.rollbackToSavepoint(savepoint);
                queue.push(6);
                assertThat(queue.size()).isEqualTo(3);
            });
            assertThat(delivered()).containsExactly(2, 3, 6);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aPushFromAfterCommitGoesInAtOnceBehindThoseOfTheTransaction(Access access) {
        run(access, () -> {
            inTransaction(status -> {
                afterCommit(() -> queue.push(2));
                queue.push(1);
            });
            assertThat(delivered()).containsExactly(1, 2);

            List<Integer> seenInTheCallback = new ArrayList<>();
            inTransaction(status -> afterCommit(() -> {
                queue.push(3);
                inTransaction(PROPAGATION_REQUIRES_NEW, undone -> {
                    queue.push(4);
                    undone.setRollbackOnly();
                });
                seenInTheCallback.addAll(delivered());
            }));
            assertThat(seenInTheCallback).containsExactly(3);
        });
    }

    @Test
    void aPushFromAfterCommitArrivesUnderAManagerThatIsNoBean() {
        run(Access.JDBC, () -> {
            new TransactionTemplate(new DataSourceTransactionManager(context.getBean(DataSource.class)))
                    .executeWithoutResult(status -> afterCommit(() -> queue.push(1)));
            assertThat(delivered()).containsExactly(1);
        });
    }

    @Test
    void anotherCallbackThatThrowsAfterTheCommitLosesNothing() {
        run(Access.JDBC, () -> {
            assertThatThrownBy(() -> inTransaction(status -> {
                        afterCommit(() -> {
                            throw new ArithmeticException();
                        });
                        queue.push(1);
                    }))
                    .isInstanceOf(ArithmeticException.class);
            assertThat(delivered()).containsExactly(1);
        });
    }

    record Placed() {}

    static class Phases {
        private final IQueue<Integer> mail;

        Phases(IQueue<Integer> mail) {
            this.mail = mail;
        }

        @TransactionalEventListener(classes = Placed.class, phase = TransactionPhase.BEFORE_COMMIT)
        void before() {
            mail.push(1);
        }

        @TransactionalEventListener(Placed.class)
        void committed() {
            mail.push(2);
        }

        @TransactionalEventListener(classes = Placed.class, phase = TransactionPhase.AFTER_ROLLBACK)
        void rolledBack() {
            mail.push(-1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void transactionalEventListenersPushInEveryPhase(Access access) {
        run(access, List.of(Phases.class), List.of(), () -> {
            inTransaction(status -> {
                context.publishEvent(new Placed());
                queue.push(0);
            });
            assertThat(delivered()).containsExactly(0, 1, 2);
            inTransaction(status -> {
                context.publishEvent(new Placed());
                queue.push(0);
                status.setRollbackOnly();
            });
            assertThat(delivered()).containsExactly(-1);
        });
    }

    @Test
    void aFlushThatFailsAtTheCommitDeliversNothing() {
        run(Access.JPA, () -> {
            inTransaction(status -> context.getBean(Rows.class).insert(1));
            assertThatThrownBy(() -> inTransaction(status -> {
                        context.getBean(Rows.class).insert(1);
                        queue.push(1);
                    }))
                    .isInstanceOf(DataAccessException.class);
            assertThat(queue.size()).isZero();
        });
    }

    @ParameterizedTest
    @EnumSource
    void aReadOnlyTransactionStreamsMoreThanTheQueueHolds(Access access) {
        run(access, List.of(Sink.class), List.of("overflow=block"), () -> {
            TransactionTemplate reading = template();
            reading.setReadOnly(true);
            reading.executeWithoutResult(
                    status -> assertThat(IntStream.range(0, 3 * CAPACITY).allMatch(queue::push))
                            .isTrue());
            assertThat(queue.stats().pushed()).isEqualTo(3 * CAPACITY);
        });
    }

    static class Sink {
        @QueueListener("mail")
        void take(Integer order) {}
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionThatOutgrowsTheQueueFailsAndFreesItsRoom(Access access) {
        run(access, List.of(Sink.class), List.of("overflow=block"), () -> {
            assertThatThrownBy(() -> inTransaction(
                            status -> IntStream.rangeClosed(0, CAPACITY).forEach(queue::push)))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContainingAll("'mail'", "transactional: false");
            assertThat(queue.size()).isZero();
        });
    }

    @Test
    void aPushIsImmediateWithoutARealTransactionOrWithTransactionalOff() {
        run(
                Access.JDBC,
                () -> inTransaction(PROPAGATION_SUPPORTS, none -> {
                    queue.push(1);
                    assertThat(delivered()).containsExactly(1);
                }));
        run(
                Access.JDBC,
                List.of(),
                List.of("transactional=false"),
                () -> inTransaction(status -> {
                    queue.push(1);
                    assertThat(delivered()).containsExactly(1);
                }));
    }

    static class Checked {
        private final IQueue<Integer> mail;

        Checked(IQueue<Integer> mail) {
            this.mail = mail;
        }

        @Transactional
        public void place() throws IOException {
            mail.push(1);
            throw new IOException();
        }
    }

    @Test
    void aCheckedExceptionCommitsThePushAsItDoesTheRows() {
        run(Access.JDBC, List.of(Checked.class), List.of(), () -> {
            assertThatThrownBy(context.getBean(Checked.class)::place).isInstanceOf(IOException.class);
            assertThat(delivered()).containsExactly(1);
        });
    }

    static class Saver {
        final List<Object> saved = new CopyOnWriteArrayList<>();

        @EventListener
        void save(LeftoverEvent event) {
            event.leftovers().forEach(leftover -> saved.add(leftover.element()));
        }
    }

    @Test
    void aCommitAfterTheQueueHasClosedIsHandedOverCountedAndLogged(CapturedOutput output) {
        run(Access.JDBC, List.of(Saver.class), List.of(), () -> {
            inTransaction(status -> {
                queue.push(1);
                queue.push(2);
                queue.close();
            });
            assertThat(context.getBean(Saver.class).saved).containsExactly(1, 2);
            assertThat(queue.stats().rejected(Refusal.CLOSED)).isEqualTo(2);
            assertThat(output).contains("Queue 'mail' could no longer take the 2 element(s)");
        });
    }

    @Test
    void aCommitAfterTheContextHasClosedStillSucceedsAndIsLogged(CapturedOutput output) {
        run(Access.JDBC, List.of(Saver.class), List.of(), () -> {
            inTransaction(status -> {
                queue.push(1);
                context.close();
            });
            assertThat(output).contains("Queue 'mail' could no longer take the 1 element(s)");
        });
    }

    static class SecondManager {
        final List<TransactionExecution> begun = new ArrayList<>();

        @Bean
        DataSourceTransactionManager second(DataSource database) {
            DataSourceTransactionManager manager = new DataSourceTransactionManager(database);
            manager.setTransactionExecutionListeners(List.of(new TransactionExecutionListener() {
                @Override
                public void beforeBegin(TransactionExecution transaction) {
                    begun.add(transaction);
                }
            }));
            return manager;
        }
    }

    @Test
    void aManagerMayHaveAnImmutableListOfListeners() {
        run(Access.JDBC, List.of(SecondManager.class), List.of(), () -> {
            new TransactionTemplate(context.getBean("second", PlatformTransactionManager.class))
                    .executeWithoutResult(status -> afterCommit(() -> {
                        queue.push(1);
                        assertThat(delivered()).containsExactly(1);
                    }));
            assertThat(context.getBean(SecondManager.class).begun).hasSize(1);
        });
    }

    @Test
    void anOpenTransactionDoesNotAgeElementsThatHaveLeft() {
        run(Access.JDBC, () -> {
            QueueMonitor monitor = context.getBean(QueueMonitor.class);
            Supplier<Duration> age =
                    () -> monitor.snapshot("mail").orElseThrow().traffic().oldestAge();
            queue.push(1);
            await().atMost(LONG).until(() -> !age.get().isZero());
            inTransaction(status -> {
                queue.push(2);
                assertThat(delivered()).containsExactly(1);
                assertThat(age.get()).isZero();
            });
        });
    }

    @Test
    void nothingStaysBoundToTheThread() {
        run(Access.JDBC, () -> {
            inTransaction(status -> queue.push(1));
            inTransaction(TransactionStatus::setRollbackOnly);
            assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
        });
    }
}
