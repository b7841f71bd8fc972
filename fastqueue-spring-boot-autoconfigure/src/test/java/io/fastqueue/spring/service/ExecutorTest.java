package io.fastqueue.spring.service;

import static io.fastqueue.IQueue.MIN_CAPACITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.autoconfigure.FastqueueMetricsAutoConfiguration;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.Listener;
import io.micrometer.context.ContextRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.task.ThreadPoolTaskExecutorCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.support.TransactionTemplate;

@Timeout(60)
class ExecutorTest {

    private static final String MAIL = "fastqueue.queues.mail.";

    @SuppressWarnings("UnnecessaryLambda") // one instance, to be recognised among the leftovers
    private static final Runnable NOTHING = () -> {};

    private static final Callable<String> THREAD = () -> Thread.currentThread().getName();
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(FastqueueAutoConfiguration.class, TaskExecutionAutoConfiguration.class))
            .withUserConfiguration(Mailer.class)
            .withPropertyValues(MAIL + "executor=true", MAIL + "capacity=" + MIN_CAPACITY);

    @Test
    void asyncMethodsRunOnTheQueuesWorkers() {
        runner.withPropertyValues(MAIL + "listener.concurrency=3").run(context -> {
            Mailer mailer = context.getBean(Mailer.class);
            CompletableFuture<String> thread = new CompletableFuture<>();
            mailer.run(() -> thread.complete(Thread.currentThread().getName()));

            assertThat(List.of(thread.get(), mailer.call(THREAD).get()))
                    .allMatch(name -> name.startsWith("fastqueue-mail-"));
            assertThat(listener(context).stats().concurrency()).isEqualTo(3);
        });
    }

    @Test
    void aFutureGetsWhatItsMethodThrows() {
        runner.run(context -> {
            CompletableFuture<String> failed = context.getBean(Mailer.class).call(() -> {
                throw new IOException("no route");
            });

            assertThat(failed.handle((result, error) -> error).get())
                    .isInstanceOf(CompletionException.class)
                    .hasCauseInstanceOf(IOException.class);
        });
    }

    @Test
    void bootsExecutorStaysTheDefaultAndOnlyItsNameSelectsOurs() {
        runner.withBean(Injected.class).run(context -> {
            Injected injected = context.getBean(Injected.class);

            assertThat(injected.plain()).isSameAs(context.getBean("applicationTaskExecutor"));
            assertThat(injected.all()).containsExactly(injected.plain());
            assertThat(injected.mailExecutor()).isSameAs(context.getBean("mailExecutor"));
            assertThat(injected.qualified()).isSameAs(context.getBean("mailExecutor"));
            assertThat(context.getBean(Mailer.class).unqualified().get()).startsWith("task-");
        });
    }

    @Test
    void aPlainAsyncAvoidsOursEvenWhereThereIsNoOtherTaskExecutor() {
        runner.withBean("taskExecutor", Executor.class, () -> task -> new Thread(task, "own").start())
                .run(context -> assertThat(
                                context.getBean(Mailer.class).unqualified().get())
                        .isEqualTo("own"));
    }

    @Test
    void theBeanIsNamedInCamelCaseAndAQueueWithoutTheKeyHasNone() {
        runner.withPropertyValues(
                        "fastqueue.queues.audit-log.executor=true",
                        "fastqueue.queues.audit-log.type=java.lang.Runnable",
                        "fastqueue.queues.orders.capacity=9000",
                        "fastqueue.defaults.listener.rate-per-key=5")
                .run(context -> assertThat(context).hasBean("auditLogExecutor").doesNotHaveBean("ordersExecutor"));
    }

    @Test
    void tasksShowInTheMeters() {
        runner.withConfiguration(AutoConfigurations.of(FastqueueMetricsAutoConfiguration.class))
                .withBean(SimpleMeterRegistry.class)
                .run(context -> {
                    MeterRegistry meters = context.getBean(MeterRegistry.class);
                    context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
                    executor(context).execute(NOTHING);
                    assertThat(listener(context).awaitIdle(Duration.ofMinutes(1)))
                            .isTrue();

                    assertThat(meters.get("fastqueue.listener.handled")
                                    .tag("name", "mail")
                                    .functionCounter()
                                    .count())
                            .isOne();
                });
    }

    @Test
    void aTaskRunsInTheContextOfItsCaller() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("executor-tenant", TENANT);
        try {
            runner.withPropertyValues(MAIL + "propagate-context=true").run(context -> {
                TENANT.set("acme");
                assertThat(context.getBean(Mailer.class).call(TENANT::get).get())
                        .isEqualTo("acme");
            });
        } finally {
            TENANT.remove();
            ContextRegistry.getInstance().removeThreadLocalAccessor("executor-tenant");
        }
    }

    @Test
    void aTaskDoesNotWaitForTheCommit() {
        TransactionTemplate transactions =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
        runner.run(context -> transactions.executeWithoutResult(transaction -> {
            assertThat(executor(context).submitCompletable(THREAD)).succeedsWithin(Duration.ofSeconds(30));
            transaction.setRollbackOnly();
        }));
    }

    @Test
    void aRefusalIsATaskRejectedException() {
        runner.withPropertyValues(MAIL + "max-bytes=100B", MAIL + "sizer=taskSize")
                .withBean("taskSize", ToLongFunction.class, () -> task -> 101)
                .run(context -> assertThatExceptionOfType(TaskRejectedException.class)
                        .isThrownBy(() -> context.getBean(Mailer.class).run(NOTHING))
                        .withMessageContainingAll("Queue 'mail' refused a task", "100 bytes"));
    }

    @Test
    void anEvictionCancelsTheFutureOfAnAsyncMethod() {
        runner.withPropertyValues(MAIL + "overflow=drop-oldest").run(context -> {
            CountDownLatch release = occupyTheWorker(context);
            CompletableFuture<String> oldest = context.getBean(Mailer.class).call(THREAD);
            for (int i = 0; i < MIN_CAPACITY; i++) {
                executor(context).execute(NOTHING);
            }
            release.countDown();

            assertThat(oldest).isCancelled();
        });
    }

    @Test
    void aCancelledTaskIsNotRun() {
        runner.run(context -> {
            List<String> ran = new CopyOnWriteArrayList<>();
            CountDownLatch release = occupyTheWorker(context);
            context.getBean(Mailer.class).call(() -> ran.add("cancelled")).cancel(false);
            release.countDown();
            context.getBean(Mailer.class).call(() -> ran.add("next")).get();

            assertThat(ran).containsExactly("next");
        });
    }

    @Test
    void theBacklogIsRunAtTheClose() {
        List<CompletableFuture<String>> futures = new ArrayList<>();
        runner.withPropertyValues(MAIL + "rate=200", MAIL + "burst=1").run(context -> {
            for (int i = 0; i < 20; i++) {
                futures.add(context.getBean(Mailer.class).call(() -> "sent"));
            }
        });

        assertThat(futures).hasSize(20).allSatisfy(future -> assertThat(future).isCompletedWithValue("sent"));
    }

    @Test
    void whatIsLeftAtTheCloseIsCancelledAndHandedOver() {
        Saver saver = new Saver(new CopyOnWriteArrayList<>());
        runner.withPropertyValues("fastqueue.shutdown-timeout=1ms")
                .withBean(Saver.class, () -> saver)
                .run(context -> {
                    occupyTheWorker(context);
                    AsyncTaskExecutor executor = executor(context);
                    List<Future<?>> futures = List.of(
                            context.getBean(Mailer.class).call(THREAD),
                            executor.submit(THREAD),
                            executor.submitCompletable(NOTHING));
                    executor.execute(NOTHING);

                    context.close();

                    assertThat(futures).allMatch(Future::isCancelled);
                    assertThat(saver.tasks()).contains(NOTHING);
                    assertThatExceptionOfType(TaskRejectedException.class)
                            .isThrownBy(() -> executor.execute(NOTHING))
                            .withMessageContaining("closed");
                });
    }

    @Test
    void aBeanMayWaitForATaskWhileItIsCreated() {
        runner.withUserConfiguration(WarmUp.class)
                .run(context -> assertThat(context.getBean("warmedBy")).isEqualTo("fastqueue-mail-1"));
    }

    @Test
    void aFailedStartUpCancelsTheFuturesAndEndsTheWorkers() {
        List<Future<?>> futures = new ArrayList<>();
        List<Thread> workers = new ArrayList<>();
        runner.withBean(Notes.class, () -> new Notes(futures, workers))
                .withUserConfiguration(FailingStart.class)
                .run(context -> assertThat(context).hasFailed());

        assertThat(futures).singleElement().matches(Future::isCancelled);
        await().atMost(Duration.ofSeconds(50)).until(() -> !workers.get(0).isAlive());
    }

    @Test
    @SuppressWarnings("unchecked")
    void aMockedQueueGetsTheTasks() {
        IQueue<Runnable> queue = mock(IQueue.class);
        runner.withBean("mail", IQueue.class, () -> queue).run(context -> {
            executor(context).execute(NOTHING);
            verify(queue).push(NOTHING);
        });
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            implementation=disk,     tasks cannot be stored outside the JVM
            implementation=kafka,    tasks cannot be stored outside the JVM
            type=java.lang.String,   its elements are Runnables
            type=java.lang.Thread,   its elements are Runnables
            max-bytes=1MB,           the size of a task is unknown
            listener.rate-per-key=5, but an executor has none
            """)
    void aKeyThatCannotWorkStopsTheStartUp(String key, String problem) {
        assertFails(runner.withPropertyValues(MAIL + key), problem, MAIL + key.substring(0, key.indexOf('=')));
    }

    @Test
    void anExecutorOfTheSameNameReplacesOursAndAnyOtherBeanStopsTheStartUp() {
        runner.withBean("mailExecutor", SyncTaskExecutor.class)
                .run(context ->
                        assertThat(context.getBean(Mailer.class).call(THREAD)).isCompletedWithValue(THREAD.call()));
        assertFails(
                runner.withBean("mailExecutor", String.class), "needs the bean name 'mailExecutor', which is taken");
    }

    /** Carries the tenant to the task, with a suffix. */
    private static TaskDecorator tenantWith(String suffix) {
        return task -> {
            String tenant = String.valueOf(TENANT.get());
            return () -> {
                TENANT.set(Objects.requireNonNullElse(TENANT.get(), tenant) + suffix);
                try {
                    task.run();
                } finally {
                    TENANT.remove();
                }
            };
        };
    }

    private static String tenantOfTask(AsyncTaskExecutor executor) throws Exception {
        TENANT.set("acme");
        try {
            return executor.submitCompletable(TENANT::get).get();
        } finally {
            TENANT.remove();
        }
    }

    @Test
    void tasksGetTheDecoratorThatBootsPoolGets() {
        ApplicationContextRunner one = runner.withBean("a", TaskDecorator.class, () -> tenantWith("-a"));
        one.run(context -> assertThat(tenantOfTask(executor(context))).isEqualTo("acme-a"));
        runner.withBean(ThreadPoolTaskExecutorCustomizer.class, () -> pool -> pool.setTaskDecorator(tenantWith("-c")))
                .run(context -> assertThat(tenantOfTask(executor(context))).isEqualTo("acme-c"));
        // Boot 4 applies both, and Boot 3.5 neither.
        one.withBean("b", TaskDecorator.class, () -> tenantWith("-b"))
                .run(context -> assertThat(tenantOfTask(executor(context)))
                        .isEqualTo(tenantOfTask(context.getBean("applicationTaskExecutor", AsyncTaskExecutor.class))));
    }

    @Test
    void theFutureOfADecoratedTaskIsCancelledByAnEvictionAndByAStop() {
        runner.withPropertyValues(MAIL + "overflow=drop-oldest")
                .withBean(TaskDecorator.class, () -> tenantWith(""))
                .run(context -> {
                    occupyTheWorker(context);
                    Future<String> evicted = executor(context).submit(THREAD);
                    for (int i = 1; i < MIN_CAPACITY; i++) {
                        executor(context).execute(NOTHING);
                    }
                    Future<String> left = context.getBean(Mailer.class).call(THREAD);
                    assertThat(evicted).isCancelled();
                    assertThatExceptionOfType(TaskRejectedException.class)
                            .isThrownBy(() -> CompletableFuture.runAsync(NOTHING, executor(context)));

                    listener(context).stop(Duration.ZERO);
                    assertThat(left).isCancelled();
                });
    }

    @Test
    void aSecondConsumerStopsTheStartUp() {
        assertFails(runner.withBean(RivalMethod.class), "The queue 'mail' is an executor", "handle");
        assertFails(runner.withUserConfiguration(RivalBean.class), "The queue 'mail' is an executor", "bean 'rival'");
    }

    private static void assertFails(ApplicationContextRunner runner, String... parts) {
        runner.run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                .hasMessageContainingAll(parts));
    }

    private static AsyncTaskExecutor executor(ApplicationContext context) {
        return context.getBean("mailExecutor", AsyncTaskExecutor.class);
    }

    private static Listener<Runnable> listener(ApplicationContext context) {
        return context.getBean(QueueListeners.class).of("mail");
    }

    /** Returns the latch that frees it. */
    private static CountDownLatch occupyTheWorker(ApplicationContext context) throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        var unused = executor(context).submit(() -> {
            begun.countDown();
            release.await();
            return "released";
        });
        begun.await();
        return release;
    }

    @EnableAsync
    static class Mailer {
        @Async("mailExecutor")
        public void run(Runnable work) {
            work.run();
        }

        @Async("mailExecutor")
        public <T> CompletableFuture<T> call(Callable<T> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }

        @Async
        public CompletableFuture<String> unqualified() {
            return CompletableFuture.completedFuture(Thread.currentThread().getName());
        }
    }

    record Injected(
            Executor plain,
            Executor mailExecutor,
            List<Executor> all,
            @Qualifier("mailExecutor") AsyncTaskExecutor qualified) {}

    record Saver(List<Runnable> tasks) {
        @EventListener
        void save(LeftoverEvent event) {
            tasks.addAll(event.elements(Runnable.class));
        }
    }

    record Notes(List<Future<?>> futures, List<Thread> workers) {}

    static class WarmUp {
        @Bean
        String warmedBy(Mailer mailer) throws Exception {
            return mailer.call(THREAD).get();
        }
    }

    static class FailingStart {
        @Bean
        String failing(ApplicationContext context, Notes notes) throws Exception {
            notes.workers().add(executor(context).submit(Thread::currentThread).get());
            occupyTheWorker(context);
            notes.futures().add(executor(context).submit(THREAD));
            throw new IllegalStateException("broken");
        }
    }

    static class RivalMethod {
        @QueueListener("mail")
        void handle(Runnable task) {
            task.run();
        }
    }

    static class RivalBean {
        @Bean
        Listener<Runnable> rival(IQueue<Runnable> mail) {
            return Listener.on(mail).handle(Runnable::run);
        }
    }
}
