package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.listener;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import io.fastqueue.disk.DiskQueue;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.service.OrderDatabase.Access;
import io.fastqueue.spring.service.OrderDatabase.Rows;
import io.fastqueue.spring.service.QueuedTransactionalEventTest.AfterCommit;
import jakarta.persistence.EntityManagerFactory;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Which failures of Spring's real transaction managers leave pushes in doubt, and which are plain rollbacks. */
class CommitOutcomeTest {

    @TempDir
    Path directory;

    private final List<String> saved = new CopyOnWriteArrayList<>();

    /** The method of {@link Connection} whose next call takes effect, and then throws as if its answer were lost. */
    private String unanswered = "";

    private ApplicationContextRunner application(Access access, String... keys) {
        return mailWith(keys)
                .withUserConfiguration(access.configuration)
                .withBean(AfterCommit.class)
                .withInitializer(context -> {
                    context.addApplicationListener(ApplicationListener.forPayload(this::save));
                    context.getBeanFactory().addBeanPostProcessor(new BeanPostProcessor() {
                        @Override
                        public Object postProcessAfterInitialization(Object bean, String name) {
                            return bean instanceof DataSource database ? losingAnswers(database) : bean;
                        }
                    });
                });
    }

    private void save(Object event) {
        if (event instanceof LeftoverEvent left) {
            left.leftovers().forEach(one -> saved.add(one.kind() + " " + one.element()));
        }
    }

    private DataSource losingAnswers(DataSource database) {
        MethodInterceptor loss = call -> {
            Object answer = call.proceed();
            if (call.getMethod().getName().equals(unanswered)) {
                unanswered = "";
                throw new SQLNonTransientConnectionException("Connection reset", "08006");
            }
            return answer;
        };
        return new DelegatingDataSource(database) {
            @Override
            public Connection getConnection() throws SQLException {
                ProxyFactory proxy = new ProxyFactory(Connection.class, loss);
                proxy.setTarget(super.getConnection());
                return (Connection) proxy.getProxy();
            }
        };
    }

    private static void inTransaction(ApplicationContext context, int propagation, Consumer<TransactionStatus> work) {
        TransactionTemplate template = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
        template.setPropagationBehavior(propagation);
        template.executeWithoutResult(work);
    }

    /** Inserts a row and publishes an event for the queue, in a transaction that goes on with {@code rest}. */
    private static void order(ApplicationContext context, Consumer<TransactionStatus> rest) {
        inTransaction(context, PROPAGATION_REQUIRED, status -> {
            context.getBean(Rows.class).insert(1);
            context.publishEvent("a");
            rest.accept(status);
        });
    }

    @ParameterizedTest
    @CsvSource({"JDBC, true", "JDBC, false", "JPA, true"})
    void aCommitWhoseAnswerIsLostIsInDoubt(Access access, boolean transactional) {
        application(access, "transactional=" + transactional).run(context -> {
            assertThatThrownBy(() -> order(context, status -> unanswered = "commit"))
                    .isInstanceOf(DataAccessException.class);
            assertThat(context.getBean(Rows.class).exists(1)).isTrue();
            assertThat(saved).containsExactly("IN_DOUBT a");
            assertThat(mail(context).size()).isZero();
            assertThat(handled(context)).isEmpty();
        });
    }

    @Test
    void aFlushThatFailsIsAPlainRollback() {
        application(Access.JPA).run(context -> {
            order(context, status -> {});
            assertThatThrownBy(() -> order(context, TransactionStatus::flush)).isInstanceOf(DataAccessException.class);
            assertThat(saved).isEmpty();
            assertThatThrownBy(() -> order(context, status -> mail(context).push("b")))
                    .isInstanceOf(DataAccessException.class);
            assertThat(saved).isEmpty();
            assertThat(handled(context)).containsExactly("a");
        });
    }

    private ApplicationContextRunner onDisk(Access access) {
        return application(access, "implementation=disk", "type=java.lang.String", "disk.directory=" + directory);
    }

    private static List<String> deadLetters(ApplicationContext context) {
        return listener(context).deadLetters().list().stream()
                .map(each -> each.error().getClass().getSimpleName() + " " + each.element())
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void onDiskACommitWhoseAnswerIsLostLeavesADeadLetterThatCanBeReplayed(Access access) {
        onDisk(access).run(context -> {
            assertThatThrownBy(() -> order(context, status -> unanswered = "commit"))
                    .isInstanceOf(DataAccessException.class);
            assertThat(deadLetters(context)).containsExactly("InDoubtException a");
            assertThat(saved).containsExactly("IN_DOUBT a");
            assertThat(handled(context)).isEmpty();

            listener(context).deadLetters().replay();
            assertThat(handled(context)).containsExactly("a");
        });
        onDisk(access).run(context -> assertThat(deadLetters(context)).isEmpty());
    }

    @Test
    void onDiskAFlushThatFailsIsAPlainRollback() {
        onDisk(Access.JPA).run(context -> {
            order(context, status -> {});
            assertThatThrownBy(() -> order(context, status -> {})).isInstanceOf(DataIntegrityViolationException.class);
            assertThat(deadLetters(context)).isEmpty();
            assertThat(saved).isEmpty();
            assertThat(handled(context)).containsExactly("a");
        });
    }

    @Test
    void onDiskASessionThatIsFlushedByHandStaysUnflushed() {
        onDisk(Access.JPA).run(context -> {
            EntityManagerFactory factory = context.getBean(EntityManagerFactory.class);
            order(
                    context,
                    status -> EntityManagerFactoryUtils.getTransactionalEntityManager(factory)
                            .unwrap(Session.class)
                            .setHibernateFlushMode(FlushMode.MANUAL));
            assertThat(context.getBean(Rows.class).exists(1)).isFalse();
            assertThat(handled(context)).containsExactly("a");
        });
    }

    @Test
    void onDiskACommitAfterTheCloseLeavesADeadLetter() {
        onDisk(Access.JDBC).run(context -> {
            inTransaction(context, PROPAGATION_REQUIRED, status -> {
                context.getBean(Rows.class).insert(1);
                mail(context).tryPushBulk(List.of("b", "a"));
                TransactionSynchronizationManager.registerSynchronization(
                        beforeCompletion(() -> mail(context).close()));
            });
            assertThat(context.getBean(Rows.class).exists(1)).isTrue();
            assertThat(deadLetters(context)).containsExactly("NotDurableException b", "NotDurableException a");
        });
        onDisk(Access.JDBC).run(context -> {
            assertThat(listener(context).deadLetters().replay()).isEqualTo(2);
            assertThat(handled(context)).containsExactly("b", "a");
        });
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionRollsBackIfItsDiskQueueHasShutDown(Access access) {
        onDisk(access).run(context -> {
            DiskQueue<?> queue = (DiskQueue<?>) mail(context);
            assertThatThrownBy(() -> inTransaction(context, PROPAGATION_REQUIRED, status -> {
                        context.getBean(Rows.class).insert(1);
                        mail(context).push("a");
                        TransactionSynchronizationManager.registerSynchronization(beforeCompletion(queue::shutdown));
                    }))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("it has shut down");
            assertThat(context.getBean(Rows.class).exists(1)).isFalse();
            assertThat(saved).isEmpty();
        });
    }

    private static TransactionSynchronization beforeCompletion(Runnable work) {
        return new TransactionSynchronization() {
            @Override
            public void beforeCompletion() {
                work.run();
            }
        };
    }

    @Test
    void aCommitWhoseAnswerIsLostIsInDoubtUnderAManagerThatIsNoBean() {
        application(Access.JDBC).run(context -> {
            TransactionTemplate own =
                    new TransactionTemplate(new JdbcTransactionManager(context.getBean(DataSource.class)));
            unanswered = "commit";
            assertThatThrownBy(() -> own.executeWithoutResult(status -> context.publishEvent("a")))
                    .isInstanceOf(DataAccessException.class);
            assertThat(saved).containsExactly("IN_DOUBT a");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRollbackThatFailsHandsNothingOver(boolean transactional) {
        application(Access.JDBC, "transactional=" + transactional).run(context -> {
            assertThatThrownBy(() -> order(context, status -> {
                        mail(context).push("b");
                        unanswered = "rollback";
                        status.setRollbackOnly();
                    }))
                    .isInstanceOf(DataAccessException.class);
            assertThat(saved).isEmpty();
        });
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionThatAParticipantHasDoomedHandsNothingOver(Access access) {
        application(access).run(context -> {
            assertThatThrownBy(() -> order(context, status -> {
                        mail(context).push("b");
                        inTransaction(context, PROPAGATION_REQUIRED, TransactionStatus::setRollbackOnly);
                    }))
                    .isInstanceOf(UnexpectedRollbackException.class);
            assertThat(saved).isEmpty();
        });
    }

    /** After a {@code TransactionException}, Spring reports the outcome as unknown. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBeforeCommitCallbackThatThrowsHandsNothingOver(boolean transactionException) {
        RuntimeException veto =
                transactionException ? new TransactionTimedOutException("Late") : new IllegalStateException("No");
        TransactionSynchronization callback = new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                throw veto;
            }
        };
        application(Access.JDBC).run(context -> {
            assertThatThrownBy(() -> order(
                            context, status -> TransactionSynchronizationManager.registerSynchronization(callback)))
                    .isSameAs(veto);
            assertThat(saved).isEmpty();
            assertThat(mail(context).size()).isZero();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {PROPAGATION_NESTED, PROPAGATION_REQUIRES_NEW})
    void theCommitOfAnInnerTransactionLeavesTheOuterRollbackInNoDoubt(int propagation) {
        application(Access.JDBC).run(context -> {
            order(context, status -> {
                mail(context).push("b");
                inTransaction(context, propagation, inner -> {});
                status.setRollbackOnly();
            });
            assertThat(saved).isEmpty();
        });
    }
}
