package io.fastqueue.spring.service;

import static io.fastqueue.IQueue.MIN_CAPACITY;
import static io.fastqueue.spring.service.ListenerFixture.fill;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.listener;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactions that push to a full queue under {@code block} leave the listener a connection. */
@Timeout(60)
class ConnectionPoolTest {
    private static final Duration LONG = Duration.ofSeconds(30);

    /** Takes a connection at the begin of a transaction and returns it after the last callback, as Spring's managers do. */
    @SuppressWarnings("serial")
    static class Pool extends AbstractPlatformTransactionManager {
        final Semaphore connections = new Semaphore(2, true);

        void inTransaction(Runnable work) {
            TransactionTemplate template = new TransactionTemplate(this);
            template.setPropagationBehavior(PROPAGATION_REQUIRES_NEW);
            template.executeWithoutResult(status -> work.run());
        }

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {
            connections.acquireUninterruptibly();
        }

        @Override
        protected void doCommit(DefaultTransactionStatus status) {}

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}

        @Override
        protected void doCleanupAfterCompletion(Object transaction) {
            connections.release();
        }
    }

    static class Reading extends Recorder {
        private final Pool pool;

        Reading(Pool pool) {
            this.pool = pool;
        }

        @QueueListener("mail")
        void send(List<Object> mails) {
            pool.inTransaction(() -> seen().addAll(mails));
        }
    }

    private static ApplicationContextRunner application(String... keys) {
        return mailWith(keys)
                .withPropertyValues("fastqueue.queues.mail.overflow=block")
                .withBean(Pool.class)
                .withBean(Reading.class);
    }

    private static void push(ApplicationContext context, Object element) {
        context.getBean(Pool.class)
                .inTransaction(() -> assertThat(mail(context).push(element)).isTrue());
    }

    private static CompletableFuture<Void> onNewThread(Runnable work) {
        return CompletableFuture.runAsync(work, task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            thread.start();
        });
    }

    @ParameterizedTest
    @CsvSource({"cqueue, true", "cqueue, false", "stdqueue, true", "stdqueue, false", "disk, true", "disk, false"})
    void morePushersThanConnectionsWaitWithoutOneAndTheListenerGoesOn(
            String implementation, boolean transactional, @TempDir Path directory) {
        application("implementation=" + implementation, "transactional=" + transactional, "type=java.lang.Integer")
                .withPropertyValues("fastqueue.defaults.disk.directory=" + directory)
                .run(context -> {
                    fill(context);
                    CountDownLatch firstPushes = new CountDownLatch(8);
                    List<CompletableFuture<Void>> pushers = IntStream.range(0, 8)
                            .mapToObj(pusher -> onNewThread(() -> {
                                for (int i = 0; i < 50; i++) {
                                    push(context, MIN_CAPACITY + 50 * pusher + i);
                                    firstPushes.countDown();
                                }
                            }))
                            .toList();
                    firstPushes.await();
                    await().during(Duration.ofMillis(100))
                            .atMost(LONG)
                            .until(() -> mail(context).stats().pushed() == MIN_CAPACITY + 8);
                    assertThat(context.getBean(Pool.class).connections.availablePermits())
                            .isEqualTo(2);

                    listener(context).start();

                    assertThat(pushers).allSatisfy(pusher -> assertThat(pusher).succeedsWithin(LONG));
                    assertThat(handled(context)).hasSize(MIN_CAPACITY + 400).doesNotHaveDuplicates();
                });
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void threadsThatNeverComeBackAreRefusedAtTwiceTheBounds(boolean transactional) {
        application(
                        "type=java.lang.String",
                        "max-bytes=100B",
                        "listener.auto-startup=false",
                        "transactional=" + transactional)
                .run(context -> {
                    Runnable request = () -> push(context, "x".repeat(10));
                    for (int i = 0; i < 20; i++) {
                        assertThat(onNewThread(request)).succeedsWithin(LONG);
                    }

                    assertThatThrownBy(request::run).hasMessageContaining("'mail' holds twice its bounds");
                    assertThat(mail(context).stats().rejected()).isOne();
                    assertThat(mail(context).bytesUsed()).isEqualTo(200);
                    listener(context).start();
                    assertThat(handled(context)).hasSize(20);
                    assertThat(mail(context).bytesUsed()).isZero();
                });
    }

    @Test
    void aBulkLoadWaitsInItsTransaction() {
        application("transactional=false").run(context -> {
            fill(context);
            CompletableFuture<Void> load = onNewThread(() -> context.getBean(Pool.class)
                    .inTransaction(() -> IntStream.range(0, 2 * MIN_CAPACITY).forEach(mail(context)::push)));
            await().during(Duration.ofMillis(100))
                    .atMost(LONG)
                    .until(() -> mail(context).stats().pushed() == MIN_CAPACITY + MIN_CAPACITY / 8);

            listener(context).start();

            assertThat(load).succeedsWithin(LONG);
            assertThat(handled(context)).hasSize(3 * MIN_CAPACITY);
        });
    }

    @Test
    void aThreadDoesNotWaitWhileItHasSuspendedATransaction() {
        application().run(context -> {
            fill(context);
            assertThat(onNewThread(() -> context.getBean(Pool.class).inTransaction(() -> {
                        push(context, -1);
                        push(context, -2);
                    })))
                    .succeedsWithin(LONG);
        });
    }

    @Test
    void withAnEntityManagerOpenInViewAThreadWaitsInItsNextRequest() {
        application().run(context -> {
            fill(context);
            Runnable request = () -> {
                TransactionSynchronizationManager.bindResource("entityManagerFactory", new Object());
                push(context, -1);
                push(context, -2);
                TransactionSynchronizationManager.unbindResource("entityManagerFactory");
            };
            CompletableFuture<Void> requests = onNewThread(() -> {
                request.run();
                request.run();
            });
            await().during(Duration.ofMillis(100))
                    .atMost(LONG)
                    .until(() -> mail(context).stats().pushed() == MIN_CAPACITY + 2);

            listener(context).start();

            assertThat(requests).succeedsWithin(LONG);
        });
    }
}
