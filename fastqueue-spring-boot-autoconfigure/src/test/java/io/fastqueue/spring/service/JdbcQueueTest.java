package io.fastqueue.spring.service;

import static io.fastqueue.IQueue.MIN_CAPACITY;
import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.awaitIdle;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.listener;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.AutoConfigureFastqueue;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.jdbc.JdbcQueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import io.fastqueue.worker.DeadLetter;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** A jdbc queue in an application whose pool, transactions and SQL scripts are set up by Boot. */
@Tag("long")
@Timeout(60)
class JdbcQueueTest {

    /** They are found by their simple names, since Boot 4 has moved them. */
    private static final AutoConfigurations BOOT =
            AutoConfigurations.of(ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                    .filter(name -> name.matches(".*\\.(Aop|JdbcTemplate|Transaction|SqlInitialization"
                            + "|DataSource(Initialization|TransactionManager)?)AutoConfiguration"))
                    .map(name -> ClassUtils.resolveClassName(name, null))
                    .toArray(Class<?>[]::new));

    private static final ConditionFactory SOON =
            await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(10));

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";

    private ApplicationContextRunner application(String... keys) {
        return mailWith(keys)
                .withConfiguration(BOOT)
                .withPropertyValues(
                        "fastqueue.queues.mail.implementation=jdbc",
                        "spring.datasource.url=" + url + ";INIT=create table if not exists orders"
                                + " (id int primary key, note varchar(20), version int)");
    }

    private ApplicationContextRunner ofNumbers(String... keys) {
        return application(keys).withPropertyValues("fastqueue.queues.mail.type=java.lang.Integer");
    }

    private static void commit(ApplicationContext context, Runnable work) {
        context.getBean(TransactionTemplate.class).executeWithoutResult(status -> work.run());
    }

    private static void rollBack(ApplicationContext context, Runnable work) {
        context.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
            work.run();
            status.setRollbackOnly();
        });
    }

    private static List<Integer> orders(ApplicationContext context) {
        return context.getBean(JdbcTemplate.class).queryForList("select id from orders order by id", Integer.class);
    }

    private static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    static class Plain extends Recorder {
        @QueueListener("mail")
        void take(Integer number) {
            seen().add(number);
        }
    }

    /** Books each number as an order, and fails for a negative one after booking it. */
    static class Booking extends Recorder {
        @Autowired
        JdbcTemplate jdbc;

        @Transactional
        @QueueListener("mail")
        public void book(List<Integer> numbers) {
            numbers.forEach(number -> jdbc.update("insert into orders (id) values (?)", number));
            Assert.isTrue(numbers.stream().allMatch(number -> number >= 0), "negative");
        }
    }

    static class Jpa {
        private final OrderDatabase.Jpa beans = new OrderDatabase.Jpa();

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource database) {
            return beans.entityManagerFactory(database);
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return beans.transactionManager(factory);
        }

        @Bean
        OrderDatabase.Rows rows(EntityManagerFactory factory, DataSource database) {
            return beans.rows(factory, database);
        }
    }

    @Test
    void underJpaAPushSharesTheFateOfTheEntities() {
        ofNumbers().withUserConfiguration(Jpa.class).run(context -> {
            OrderDatabase.Rows rows = context.getBean(OrderDatabase.Rows.class);
            commit(context, () -> {
                mail(context).push(1);
                rows.insert(1);
            });
            rollBack(context, () -> mail(context).push(2));
            // Hibernate finds the duplicate at the commit, when the queue's row has been inserted.
            assertThatThrownBy(() -> commit(context, () -> {
                        mail(context).push(3);
                        rows.insert(1);
                    }))
                    .hasStackTraceContaining("primary key");

            assertThat(mail(context).size()).isOne();
            assertThat(mail(context).tryPopBulk(5)).containsExactly(1);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aQueueIsCreatedAfterTheApplicationsOwnScripts(boolean typed) {
        (typed ? ofNumbers() : application())
                .withBean(Plain.class)
                .withPropertyValues(
                        "fastqueue.jdbc.initialize-schema=never",
                        "spring.sql.init.schema-locations=classpath:io/fastqueue/spring/jdbc/schema-h2.sql")
                .run(context -> {
                    mail(context).push(1);
                    assertThat(handled(context)).containsExactly(1);
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionalBatchBooksEachGoodElementOnceWhateverThePoolsAutoCommit(boolean autoCommit) {
        ofNumbers()
                .withBean(Booking.class)
                .withPropertyValues(
                        "spring.datasource.hikari.auto-commit=" + autoCommit,
                        "fastqueue.queues.mail.listener.retry.max-attempts=2",
                        "fastqueue.queues.mail.listener.retry.backoff=1ms")
                .run(context -> {
                    mail(context).tryPushBulk(List.of(0, 1, 2, -1, 3, 4));
                    rollBack(context, () -> mail(context).push(99));
                    commit(context, () -> mail(context).push(5));
                    awaitIdle(context);

                    assertThat(orders(context)).isEqualTo(range(0, 6));
                    assertThat(listener(context).deadLetters().list())
                            .map(DeadLetter::element)
                            .containsExactly(-1);
                });
    }

    static class Branches extends Recorder {
        volatile boolean isMended;

        @Bean
        Pipeline sorting(IQueue<Integer> mail) {
            return Pipeline.from("sorting", mail)
                    .map("double", number -> 2 * number)
                    .branch(side -> side.sink("audit", number -> seen().add("audit " + number)))
                    .sink("send", number -> {
                        Assert.isTrue(isMended || number != 4, "unsendable");
                        seen().add("send " + number);
                    });
        }
    }

    @Test
    void aReplayAfterARestartTakesOnlyTheBranchThatFailed() {
        ApplicationContextRunner application = ofNumbers().withUserConfiguration(Branches.class);
        application.run(context -> {
            mail(context).tryPushBulk(List.of(1, 2));
            assertThat(context.getBean(Pipeline.class).awaitIdle(Duration.ofMinutes(1)))
                    .isTrue();
            assertThat(context.getBean(Branches.class).seen())
                    .containsExactlyInAnyOrder("audit 2", "audit 4", "send 2");
        });
        application.run(context -> {
            context.getBean(Branches.class).isMended = true;
            assertThat(context.getBean(Pipeline.class).deadLetters().replay()).isOne();
            assertThat(context.getBean(Pipeline.class).awaitIdle(Duration.ofMinutes(1)))
                    .isTrue();
            assertThat(context.getBean(Branches.class).seen()).containsExactly("send 4");
        });
    }

    record Placed(int id) {}

    static class OnEvent extends Recorder {
        @EventListener
        @QueueListener("mail")
        public void on(Placed event) {
            seen().add(event.id() + " " + MDC.get("user"));
        }
    }

    static class OnCommit extends Recorder {
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @TransactionalEventListener
        @QueueListener("mail")
        public void on(Placed event) {
            seen().add(event.id() + " " + MDC.get("user"));
        }
    }

    @Test
    void aPlainEventIsStoredWhateverBecomesOfItsTransaction() {
        application().withBean(OnEvent.class).run(context -> {
            rollBack(context, () -> context.publishEvent(new Placed(1)));
            context.publishEvent(new Placed(2));
            assertThat(handled(context)).containsExactly("1 null", "2 null");
        });
    }

    @Test
    @SuppressWarnings("try")
    void aTransactionalEventIsStoredInItsTransactionWithItsContext() {
        ApplicationContextRunner application =
                application("propagate-context=true").withBean(OnCommit.class);
        application
                .withPropertyValues("fastqueue.queues.mail.listener.auto-startup=false")
                .run(context -> {
                    rollBack(context, () -> context.publishEvent(new Placed(1)));
                    try (MDC.MDCCloseable user = MDC.putCloseable("user", "Zoë")) {
                        commit(context, () -> context.publishEvent(new Placed(2)));
                    }
                    // If the event were stored after the commit, a crash could lose it, and this commit would succeed.
                    context.getBean(JdbcTemplate.class)
                            .execute("alter table fastqueue_element add constraint one check (id < 2)");
                    assertThatThrownBy(() -> commit(context, () -> {
                                context.getBean(JdbcTemplate.class).update("insert into orders (id) values (3)");
                                context.publishEvent(new Placed(3));
                            }))
                            .hasMessageContaining("Check constraint");
                    assertThat(orders(context)).isEmpty();
                });
        application.run(context -> assertThat(handled(context)).containsExactly("2 Zoë"));
    }

    @Test
    void morePushingTransactionsThanConnectionsLeaveTheListenerOne() {
        ofNumbers("overflow=block", "listener.auto-startup=false")
                .withBean(Booking.class)
                .withPropertyValues("spring.datasource.hikari.maximum-pool-size=2")
                .run(context -> {
                    mail(context).tryPushBulk(range(0, MIN_CAPACITY));
                    ExecutorService threads = Executors.newFixedThreadPool(8);
                    List<Future<?>> pushers = new ArrayList<>();
                    for (int first = MIN_CAPACITY; first < MIN_CAPACITY + 400; first += 50) {
                        List<Integer> numbers = range(first, first + 50);
                        pushers.add(threads.submit(() -> numbers.forEach(
                                number -> commit(context, () -> mail(context).push(number)))));
                    }
                    threads.shutdown();
                    SOON.during(Duration.ofMillis(200))
                            .until(() -> mail(context).stats().pushed() == MIN_CAPACITY + 8);

                    listener(context).start();
                    assertThat(pushers).allSatisfy(pusher -> assertThat(pusher).succeedsWithin(Duration.ofSeconds(30)));
                    awaitIdle(context);

                    assertThat(orders(context)).isEqualTo(range(0, MIN_CAPACITY + 400));
                });
    }

    @Test
    void twoInstancesTogetherStayWithinTheRate() {
        ApplicationContextRunner instance =
                ofNumbers("rate=200", "burst=20", "listener.concurrency=2").withBean(Plain.class);
        instance.run(first -> instance.run(second -> {
            List<Object> ofFirst = first.getBean(Plain.class).seen();
            List<Object> ofSecond = second.getBean(Plain.class).seen();
            SOON.until(hasPartitions(first, 16));
            SOON.until(hasPartitions(second, 16));
            long start = System.nanoTime();

            mail(first).tryPushBulk(range(0, 224));
            SOON.until(() -> ofFirst.size() + ofSecond.size() == 224);

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(1));
            assertThat(ofFirst).hasSize(112).doesNotContainAnyElementsOf(ofSecond);
        }));
    }

    private static Callable<Boolean> hasPartitions(ApplicationContext context, int count) {
        return () -> ((JdbcQueue<?>) mail(context)).jdbcStats().partitions() == count;
    }

    @Test
    void aStoppedContextLeavesItsWorkToOthersUntilItStarts() {
        ofNumbers().withBean(Plain.class).run(context -> {
            mail(context).push(1);
            awaitIdle(context);

            context.stop();
            assertThat(context.getBean(JdbcTemplate.class).queryForList("select * from fastqueue_lease"))
                    .isEmpty();
            assertThat(mail(context).push(2)).isTrue();
            context.start();

            assertThat(handled(context)).containsExactly(1, 2);
        });
    }

    @Test
    void theWaitingTimeIsThatOfTheRowsWhoeverPushedThem() {
        ofNumbers().run(context -> {
            mail(context).push(1);
            context.getBean(JdbcTemplate.class).update("update fastqueue_element set due_at = due_at - 3600000");
        });
        ofNumbers()
                .withBean(Plain.class)
                .run(context -> SOON.untilAsserted(() -> assertThat(
                                context.getBean(QueueMonitor.class).snapshot("mail"))
                        .map(snapshot -> snapshot.traffic().waitTime())
                        .hasValueSatisfying(times ->
                                assertThat(times.p50()).isBetween(Duration.ofMinutes(60), Duration.ofMinutes(61)))));
    }

    @AutoConfigureFastqueue
    static class Slice extends Plain {}

    @Test
    void aTestSliceNeedsNoDatabase() {
        new ApplicationContextRunner()
                .withUserConfiguration(Slice.class)
                .withPropertyValues("fastqueue.queues.mail.implementation=jdbc", "fastqueue.queues.mail.key=#this")
                .run(context -> {
                    mail(context).push(1);
                    assertThat(handled(context)).containsExactly(1);
                });
    }

    @Test
    void withoutJdbcTheStartUpNamesTheDependency() {
        assertStartFails(
                mailWith("implementation=jdbc").withClassLoader(new FilteredClassLoader("org.springframework.jdbc")),
                "needs Spring's JDBC support",
                "spring-boot-starter-jdbc");
    }
}
