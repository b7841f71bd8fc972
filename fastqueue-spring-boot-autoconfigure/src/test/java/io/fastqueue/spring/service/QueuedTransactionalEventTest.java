package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.fill;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class QueuedTransactionalEventTest {

    @Configuration(proxyBeanMethods = false)
    @EnableTransactionManagement
    static class Database {
        @Bean
        EmbeddedDatabase dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
        }

        @Bean
        JdbcTemplate jdbc(DataSource dataSource) {
            JdbcTemplate jdbc = new JdbcTemplate(dataSource);
            jdbc.execute("create table orders (id int)");
            return jdbc;
        }

        @Bean
        PlatformTransactionManager transactionManager(DataSource dataSource) {
            return new DataSourceTransactionManager(dataSource);
        }
    }

    /** The pairs of queue and transaction that differ in when a push takes effect. */
    enum Setting {
        DEFAULT,
        READ_ONLY,
        NOT_TRANSACTIONAL,
        OWN_QUEUE;

        ApplicationContextRunner with(Class<?> listener) {
            ApplicationContextRunner runner = mailWith("transactional=" + (this != NOT_TRANSACTIONAL))
                    .withUserConfiguration(Database.class)
                    .withBean(listener);
            return this == OWN_QUEUE ? runner.withBean("mail", IQueue.class, () -> new CQueue<>(8192)) : runner;
        }

        void inTransaction(ApplicationContext context, Consumer<TransactionStatus> work) {
            TransactionTemplate template = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
            template.setReadOnly(this == READ_ONLY);
            template.executeWithoutResult(work);
        }
    }

    static class Plain extends Recorder {
        @EventListener
        @QueueListener("mail")
        void on(String event) {
            seen().add(event);
        }
    }

    static class AfterCommit extends Recorder {
        @TransactionalEventListener
        @QueueListener("mail")
        void on(String event) {
            seen().add(event);
        }
    }

    static class Fallback extends Recorder {
        @TransactionalEventListener(fallbackExecution = true)
        @QueueListener("mail")
        void on(String event) {
            seen().add(event);
        }
    }

    static class BeforeCommit extends Recorder {
        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        @QueueListener("mail")
        void on(String event) {
            seen().add(event);
        }
    }

    static class AfterRollback extends Recorder {
        @TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
        @QueueListener("mail")
        void on(String event) {
            seen().add(event);
        }
    }

    static class AfterCompletion extends Recorder {
        @TransactionalEventListener(phase = TransactionPhase.AFTER_COMPLETION)
        @QueueListener("mail")
        void on(String event) {
            seen().add(event);
        }
    }

    static Stream<Arguments> phases() {
        return Stream.of(Setting.values())
                .flatMap(setting -> Stream.of(
                        arguments(setting, AfterCommit.class, List.of("committed")),
                        arguments(setting, Fallback.class, List.of("committed", "outside")),
                        arguments(setting, BeforeCommit.class, List.of("committed")),
                        arguments(setting, AfterRollback.class, List.of("rolled back")),
                        arguments(setting, AfterCompletion.class, List.of("committed", "rolled back"))));
    }

    @ParameterizedTest
    @MethodSource("phases")
    void eachPhaseGetsItsEventsAndNoneEarly(Setting setting, Class<?> listener, List<Object> expected) {
        setting.with(listener).run(context -> {
            publishThree(setting, context);
            assertThat(handled(context)).isEqualTo(expected);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"cqueue", "disk"})
    void aPlainEventArrivesAtOnceWhileAPushBesideItFollowsTheTransaction(
            String implementation, @TempDir Path directory) {
        mailWith("implementation=" + implementation, "type=java.lang.String")
                .withPropertyValues("fastqueue.defaults.disk.directory=" + directory)
                .withUserConfiguration(Database.class)
                .withBean(Plain.class)
                .run(context -> {
                    Setting.DEFAULT.inTransaction(context, status -> {
                        context.publishEvent("audit");
                        mail(context).push("undone");
                        assertThat(mail(context).stats().pushed()).isOne();
                        status.setRollbackOnly();
                    });
                    assertThat(handled(context)).containsExactly("audit");
                });
    }

    private static void publishThree(Setting setting, ApplicationContext context) {
        setting.inTransaction(context, status -> {
            context.publishEvent("committed");
            assertThat(mail(context).stats().pushed()).isZero();
        });
        setting.inTransaction(context, status -> {
            context.publishEvent("rolled back");
            status.setRollbackOnly();
        });
        context.publishEvent("outside");
    }

    @ParameterizedTest
    @EnumSource
    void aCommitThatFailsAtTheLastMomentSendsNothing(Setting setting) {
        setting.with(AfterCommit.class).run(context -> {
            assertThatThrownBy(() -> setting.inTransaction(context, status -> {
                        context.publishEvent("vetoed");
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void beforeCommit(boolean readOnly) {
                                throw new IllegalStateException("veto");
                            }
                        });
                    }))
                    .hasMessage("veto");
            assertThat(handled(context)).isEmpty();
        });
    }

    @ParameterizedTest
    @EnumSource
    void eventsFromTheCommitsOwnCallbacksFollowInOrder(Setting setting) {
        setting.with(AfterCommit.class).run(context -> {
            setting.inTransaction(context, status -> {
                context.publishEvent("a");
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        context.publishEvent("b");
                    }

                    @Override
                    public void beforeCompletion() {
                        context.publishEvent("c");
                    }

                    @Override
                    public void afterCommit() {
                        context.publishEvent("d");
                    }
                });
            });
            assertThat(handled(context)).containsExactly("a", "b", "c", "d");
        });
    }

    @Test
    void aRefusalRollsTheTransactionBack() {
        Setting.DEFAULT.with(AfterCommit.class).run(context -> {
            fill(context);
            assertThatThrownBy(() -> Setting.DEFAULT.inTransaction(context, status -> {
                        context.getBean(JdbcTemplate.class).update("insert into orders values (1)");
                        context.publishEvent("refused");
                    }))
                    .isInstanceOf(TaskRejectedException.class);
            assertThat(orders(context.getBean(JdbcTemplate.class))).isEmpty();
        });
    }

    static Stream<Arguments> latePushes() {
        return Stream.of(
                arguments(Setting.READ_ONLY, AfterCommit.class),
                arguments(Setting.NOT_TRANSACTIONAL, AfterCommit.class),
                arguments(Setting.OWN_QUEUE, AfterCommit.class),
                arguments(Setting.DEFAULT, AfterCompletion.class));
    }

    @ParameterizedTest
    @MethodSource("latePushes")
    void aRefusalAfterTheCommitReachesThePublisherAndSkipsNoOtherCallback(Setting setting, Class<?> listener) {
        setting.with(listener).run(context -> {
            fill(context);
            AtomicBoolean committed = new AtomicBoolean();
            assertThatThrownBy(() -> setting.inTransaction(context, status -> {
                        context.publishEvent("refused");
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                                committed.set(true);
                            }
                        });
                    }))
                    .isInstanceOf(TaskRejectedException.class);
            assertThat(committed).isTrue();
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aRefusalAfterARollbackIsLogged(CapturedOutput output) {
        Setting.DEFAULT.with(AfterRollback.class).run(context -> {
            fill(context);
            Setting.DEFAULT.inTransaction(context, status -> {
                context.publishEvent("refused");
                status.setRollbackOnly();
            });
            assertThat(output).contains("The queue 'mail' refused an event of java.lang.String");
        });
    }

    static class Conditional extends Recorder {
        @TransactionalEventListener(condition = "#total.get() > 0")
        @QueueListener("mail")
        void on(AtomicInteger total) {
            seen().add(total.get());
        }
    }

    @ParameterizedTest
    @EnumSource
    void theConditionSeesTheEventAsTheTransactionLeftIt(Setting setting) {
        setting.with(Conditional.class).run(context -> {
            setting.inTransaction(context, status -> {
                for (int change : new int[] {-5, 5}) {
                    AtomicInteger total = new AtomicInteger(2 - change / 2);
                    context.publishEvent(total);
                    total.addAndGet(change);
                }
            });
            assertThat(handled(context)).containsExactly(5);
        });
    }

    static class AfterAnother extends Recorder {
        private final ApplicationContext context;

        AfterAnother(ApplicationContext context) {
            this.context = context;
        }

        @Order(1)
        @TransactionalEventListener(classes = String.class, phase = TransactionPhase.BEFORE_COMMIT)
        void first() {
            seen().add(mail(context).stats().pushed());
        }

        @Order(2)
        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        @QueueListener("mail")
        void second(String event) {
            seen().add(event);
        }
    }

    @Test
    void beforeTheCommitThePushHasTheMethodsPlaceAmongTheListeners() {
        Setting.NOT_TRANSACTIONAL.with(AfterAnother.class).run(context -> {
            Setting.NOT_TRANSACTIONAL.inTransaction(context, status -> context.publishEvent("a"));
            assertThat(handled(context)).containsExactly(0L, "a");
        });
    }

    static class Writing extends Recorder {
        private final JdbcTemplate jdbc;

        Writing(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Transactional
        @TransactionalEventListener
        @QueueListener("mail")
        public void on(Integer id) {
            seen().add(orders(jdbc).contains(id));
            jdbc.update("insert into orders values (?)", id * 10);
            if (id == 2) {
                throw new IllegalStateException();
            }
        }
    }

    @Test
    void aTransactionalMethodSeesThePublishersRowAndHasATransactionOfItsOwn() {
        Setting.DEFAULT.with(Writing.class).run(context -> {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            Setting.DEFAULT.inTransaction(context, status -> {
                context.publishEvent(1);
                context.publishEvent(2);
                jdbc.update("insert into orders values (1), (2)");
            });
            assertThat(handled(context)).containsExactly(true, true);
            assertThat(orders(jdbc)).containsExactly(1, 2, 10);
        });
    }

    private static List<Integer> orders(JdbcTemplate jdbc) {
        return jdbc.queryForList("select id from orders order by id", Integer.class);
    }
}
