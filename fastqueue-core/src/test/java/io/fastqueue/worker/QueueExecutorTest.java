package io.fastqueue.worker;

import static io.fastqueue.IQueue.MIN_CAPACITY;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class QueueExecutorTest {

    private static final Duration LONG = Duration.ofMinutes(1);

    @SuppressWarnings("UnnecessaryLambda") // one instance, to be recognised among the leftovers
    private static final Runnable NOTHING = () -> {};

    private static final Callable<String> FAILING = () -> {
        throw new IOException("no route");
    };

    private final QueueBuilder<Runnable> tasks =
            QueueBuilder.<Runnable>named("mail").capacity(MIN_CAPACITY);
    private final CountDownLatch begun = new CountDownLatch(1);
    private final Semaphore release = new Semaphore(0);
    private IQueue<Runnable> queue;
    private QueueExecutor executor;

    @AfterEach
    void terminate() throws InterruptedException {
        release.release();
        executor.shutdownNow();
        assertThat(executor.awaitTermination(1, MINUTES)).isTrue();
    }

    @Test
    void futuresGetResultsAndExceptions() throws Exception {
        start(options -> {});

        assertThat(executor.submit(() -> Thread.currentThread().getName()).get())
                .isEqualTo("fastqueue-mail-1");
        assertThat(CompletableFuture.supplyAsync(() -> 7, executor).get()).isEqualTo(7);
        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(executor.submit(FAILING)::get)
                .withCauseInstanceOf(IOException.class);
        assertThatNullPointerException().isThrownBy(() -> executor.execute(null));
        assertThat(executor.listener().awaitIdle(LONG)).isTrue();
        assertThat(executor.listener().stats().handled()).isEqualTo(3);
        assertThat(executor.listener().deadLetters().size()).isZero();
    }

    @Test
    void aRefusalNamesTheQueueAndTheReason() {
        startPaused();
        fill();
        assertRejected(() -> executor.execute(NOTHING), "Queue 'mail' refused a task: it is full (capacity 8192)");

        executor.shutdown();
        assertRejected(() -> executor.execute(NOTHING), "Queue 'mail' refused a task: it is closed");
    }

    @Test
    void aSizeFunctionPutsTasksUnderTheByteBudget() {
        tasks.maxBytes(100, task -> 60);
        startPaused();
        executor.execute(NOTHING);

        assertRejected(() -> executor.execute(NOTHING), "budget of 100 bytes");
    }

    @Test
    void aCallerThatIsInterruptedWhileItWaitsForRoomIsRejected() {
        tasks.overflow(Overflow.BLOCK);
        startPaused();
        fill();

        Thread.currentThread().interrupt();
        assertRejected(() -> executor.execute(NOTHING), "the caller is interrupted");
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void failingTasksAreCountedAndNeitherSlowNorBlockTheExecutor() throws Exception {
        start(options -> options.deadLetterCapacity(10));
        for (int i = 0; i < 2000; i++) {
            executor.execute(() -> {
                throw new IllegalStateException("broken");
            });
        }

        assertThat(executor.submit(() -> "alive").get()).isEqualTo("alive");
        assertThat(executor.listener().stats().failed()).isEqualTo(2000);
        assertThat(executor.listener().deadLetters().size()).isEqualTo(10);
    }

    @Test
    void anEvictedFutureIsCancelledOutsideTheQueuesLock() {
        tasks.overflow(Overflow.DROP_OLDEST);
        startPaused();
        CompletableFuture<Long> evictedMeanwhile = new CompletableFuture<>();
        FutureTask<String> oldest = new FutureTask<>(() -> "never") {
            @Override
            protected void done() { // stats() takes the lock under which the queue evicts
                evictedMeanwhile.complete(
                        CompletableFuture.supplyAsync(() -> queue.stats().evicted())
                                .orTimeout(30_000, MILLISECONDS)
                                .join());
            }
        };
        executor.execute(oldest);
        fill();
        executor.execute(NOTHING);

        assertThat(oldest).isCancelled();
        assertThat(evictedMeanwhile).isCompletedWithValue(1L);
    }

    @Test
    void aFutureThatADirectPushEvictsIsCancelledToo() {
        tasks.overflow(Overflow.DROP_OLDEST);
        startPaused();
        Future<?> oldest = executor.submit(NOTHING);
        fill();
        queue.push(NOTHING);
        executor.listener().resume();

        assertThatExceptionOfType(CancellationException.class).isThrownBy(oldest::get);
    }

    @Test
    void aQueueThatEvictsRejectsTasksThatHideTheirFutures() {
        tasks.overflow(Overflow.DROP_OLDEST);
        start(options -> {});

        assertRejected(() -> CompletableFuture.runAsync(NOTHING, executor).join(), "the task might be evicted");
        assertRejected(
                () -> new ExecutorCompletionService<>(executor).submit(() -> 1).cancel(false),
                "the task might be evicted");
    }

    @Test
    void shutdownReturnsAtOnceAndTerminationFollowsTheBacklog() throws Exception {
        start(options -> {});
        executor.execute(this::ignoreInterrupts);
        Future<String> last = executor.submit(() -> "ran");
        assertThat(executor.isShutdown()).isFalse();

        executor.shutdown();
        assertThat(executor.isShutdown()).isTrue();
        assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();

        release.release();
        assertThat(executor.awaitTermination(1, MINUTES)).isTrue();
        assertThat(executor.isTerminated()).isTrue();
        assertThat(last.get()).isEqualTo("ran");
    }

    @Test
    void shutdownNowCancelsFuturesAndReturnsTheTasksThatNeverBegan() throws Exception {
        tasks.overflow(Overflow.DROP_OLDEST);
        start(options -> {});
        Future<?> running = executor.submit(this::awaitInterrupt);
        Future<?> waiting = executor.submit(NOTHING);
        executor.execute(NOTHING);
        begun.await();
        executor.shutdown();

        assertThat(executor.shutdownNow()).containsExactly((Runnable) waiting, NOTHING);
        assertThat(waiting).isCancelled();
        assertThat(running).isDone();
    }

    @Test
    void aTaskThatHidesItsFutureCanStillBeRunAfterShutdownNow() throws Exception {
        startPaused();
        CompletableFuture<Integer> supplied = CompletableFuture.supplyAsync(() -> 1, executor);
        Future<Integer> submitted = new ExecutorCompletionService<Integer>(executor).submit(() -> 2);

        executor.shutdownNow().forEach(Runnable::run);

        assertThat(List.of(supplied.get(), submitted.get())).containsExactly(1, 2);
    }

    @Test
    void aFutureWhoseCallbackThrowsKeepsNoOtherFromBeingCancelled() {
        startPaused();
        executor.execute(new FutureTask<>(() -> 1) {
            @Override
            protected void done() {
                throw new IllegalStateException("callback");
            }
        });
        Future<?> next = executor.submit(NOTHING);

        assertThat(executor.shutdownNow()).hasSize(2);
        assertThat(next).isCancelled();
    }

    @Test
    void theExecutorHasNotTerminatedWhileATaskIgnoresItsInterrupt() throws Exception {
        start(options -> {});
        executor.execute(this::ignoreInterrupts);
        begun.await();

        assertThat(executor.shutdownNow()).isEmpty();
        assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();
        assertThat(executor.isTerminated()).isFalse();

        release.release();
        assertThat(executor.awaitTermination(1, MINUTES)).isTrue();
    }

    @Test
    void aTaskMayShutDownItsOwnExecutor() throws Exception {
        startPaused();
        executor.execute(executor::shutdownNow);
        Future<?> next = executor.submit(NOTHING);
        executor.listener().resume();

        assertThat(executor.awaitTermination(1, MINUTES)).isTrue();
        assertThat(next).isCancelled();
    }

    @Test
    void cancellingSkipsAWaitingTaskAndInterruptsOnlyTheRunningOne() throws Exception {
        start(options -> {});
        AtomicInteger runs = new AtomicInteger();
        Future<?> running = executor.submit(this::awaitInterrupt);
        executor.submit(runs::incrementAndGet).cancel(false);
        Future<Boolean> next = executor.submit(Thread::interrupted);
        begun.await();
        running.cancel(true);

        assertThat(next.get()).isFalse();
        assertThat(runs).hasValue(0);
    }

    @Test
    void theTimeoutInterruptsATask() {
        start(options -> options.timeout(Duration.ofMillis(10)));

        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(executor.submit(this::awaitInterrupt)::get)
                .withCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void invokeAnyReturnsTheFirstSuccessOrSaysWhyThereIsNone() throws Exception {
        start(options -> {});

        assertThat(executor.invokeAny(List.of(FAILING, () -> "second"))).isEqualTo("second");
        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(() -> executor.invokeAny(List.of(FAILING, FAILING)))
                .withCauseInstanceOf(IOException.class);
        assertThatExceptionOfType(TimeoutException.class)
                .isThrownBy(() -> executor.invokeAny(List.of(this::awaitInterrupt), 1, MILLISECONDS));
        assertThatIllegalArgumentException().isThrownBy(() -> executor.invokeAny(List.of()));
    }

    @Test
    void shutdownNowEndsInvokeAnyAndInvokeAll() throws Exception {
        startPaused();
        FutureTask<String> any = new FutureTask<>(() -> executor.invokeAny(List.of(FAILING)));
        FutureTask<List<Future<String>>> all = new FutureTask<>(() -> executor.invokeAll(List.of(FAILING)));
        new Thread(any).start();
        new Thread(all).start();
        await().atMost(LONG).until(() -> queue.size() == 2);

        executor.shutdownNow();

        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(any::get)
                .withRootCauseInstanceOf(CancellationException.class);
        assertThat(all.get().get(0)).isCancelled();
    }

    private void start(Consumer<Listener.Builder<Runnable>> options) {
        queue = tasks.build();
        executor = QueueExecutor.start(queue, options);
    }

    /** Returns once the worker has seen the pause, and so takes nothing. */
    private void startPaused() {
        start(options -> {});
        QueueConsumer.suspend(List.of(executor.listener()), LONG);
        executor.listener().pause();
        executor.listener().start();
    }

    private void fill() {
        while (queue.size() < MIN_CAPACITY) {
            executor.execute(NOTHING);
        }
    }

    private void ignoreInterrupts() {
        begun.countDown();
        release.acquireUninterruptibly();
    }

    private String awaitInterrupt() throws InterruptedException {
        begun.countDown();
        release.acquire();
        return "released";
    }

    private static void assertRejected(Runnable call, String message) {
        assertThatExceptionOfType(RejectedExecutionException.class)
                .isThrownBy(call::run)
                .withMessageContaining(message);
    }
}
