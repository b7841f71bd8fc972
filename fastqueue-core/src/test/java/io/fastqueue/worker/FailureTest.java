package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class FailureTest extends ListenerFixture {

    /** SkyWalking 563. */
    @Test
    void theElementAfterAFailureIsHandledAndTheFailedOneIsKept() throws Exception {
        IOException error = new IOException();
        Instant before = Instant.now();

        Listener<Integer> listener = run(on(queueOf(3)).handle(n -> {
            if (n == 1) {
                throw error;
            }
            seen.add(n);
        }));

        assertThat(seen).containsExactly(0, 2);
        assertThat(listener.stats().failed()).isEqualTo(1);
        assertThat(listener.deadLetters().list()).singleElement().satisfies(letter -> {
            assertThat(letter)
                    .isEqualTo(new DeadLetter<>(letter.id(), 1, error, 1, letter.failedAt(), "orders", -1, null));
            assertThat(letter.failedAt()).isBetween(before, Instant.now());
        });
    }

    @Test
    void neitherErrorsNorInterruptsEndAWorker() throws Exception {
        IQueue<Handler<Object>> queue = queue(b -> b);
        Listener<Handler<Object>> listener = start(on(queue).handle(job -> job.handle("")));
        List<Handler<Object>> jobs = List.of(
                x -> {
                    throw new OutOfMemoryError();
                },
                x -> {
                    throw new InterruptedException();
                },
                x -> Thread.currentThread().interrupt(),
                x -> new Semaphore(1).acquire(),
                x -> Thread.currentThread().interrupt());

        for (int round = 0; round < 2; round++) {
            fill(queue, jobs);
            awaitIdle(listener);
            threads.forEach(Thread::interrupt);
            eventually().until(() -> threads.stream().noneMatch(Thread::isInterrupted));
        }

        assertThat(listener.stats())
                .extracting(ListenerStats::state, ListenerStats::handled, ListenerStats::failed)
                .containsExactly(State.RUNNING, 6L, 4L);
    }

    @Test
    void eachElementGetsAllItsAttemptsBeforeTheNext() throws Exception {
        Listener<Integer> listener = run(on(queueOf(2)).retry(atOnce(3)).handle(this::fail));

        assertThat(seen).containsExactly(0, 0, 0, 1, 1, 1);
        assertThat(listener.deadLetters().list())
                .extracting(DeadLetter::attempts)
                .containsExactly(3, 3);
        assertThat(listener.stats().retried()).isEqualTo(4);
    }

    @Test
    void theWaitBetweenAttemptsDoublesEvenIfTheHandlerLeavesAnInterrupt() throws Exception {
        List<Long> times = new CopyOnWriteArrayList<>();

        run(on(queueOf(1)).retry(new Retry(4, Duration.ofMillis(5), FOREVER)).handle(n -> {
            times.add(System.nanoTime());
            Thread.currentThread().interrupt();
            fail(n);
        }));

        assertThat(times).hasSize(4);
        for (int i = 0; i < 3; i++) {
            assertThat(Duration.ofNanos(times.get(i + 1) - times.get(i)))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(5L << i));
        }
    }

    @Test
    void deadLettersBeyondTheCapacityAreCountedAndLogged() throws Exception {
        Listener<Integer> listener = run(on(queueOf(10))
                .deadLetterCapacity(3)
                .deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST)
                .handle(this::fail));

        assertThat(deadElements(listener)).containsExactly(7, 8, 9);
        assertThat(listener.stats())
                .extracting(ListenerStats::failed, ListenerStats::deadLetters, ListenerStats::deadLettersLost)
                .containsExactly(10L, 3, 7L);
        assertThat(logs.lines())
                .anyMatch(line -> line.startsWith("SEVERE") && line.contains("'orders' has lost 1 dead letter"));
    }

    @Test
    void deadLettersKeepToTheByteBudgetAndLeaveTheQueueItsOwn() throws Exception {
        IQueue<Integer> queue = queue(b -> b.maxBytes(10, Integer::longValue));
        Listener<Integer> listener = start(
                on(queue).deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST).handle(this::fail));

        for (int size : List.of(5, 4, 6)) {
            assertThat(queue.push(size)).isTrue();
            awaitIdle(listener);
        }

        assertThat(deadElements(listener)).containsExactly(4, 6);
        assertThat(listener.deadLetters().lost()).isEqualTo(1);
        assertThat(queue.bytesUsed()).isZero();
    }

    @Test
    void aFailedBatchIsKeptWholeBeyondBothBounds() throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b.maxBytes(100, n -> 10)), range(0, 10));
        queue.setByteLimit(20, n -> 10);

        Listener<Integer> listener = run(on(queue).deadLetterCapacity(2).handleBatches(batch -> fail(0)));

        assertThat(listener.state()).isEqualTo(State.BLOCKED);
        assertThat(deadElements(listener)).isEqualTo(range(0, 10));
        assertThat(listener.deadLetters().lost()).isZero();
    }

    @Test
    void replayHandlesDeadLettersAgainInOrder() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        Listener<Integer> listener = run(on(queueOf(3)).handle(n -> {
            if (broken.get()) {
                throw new IOException();
            }
            seen.add(n);
        }));
        broken.set(false);

        assertThat(listener.deadLetters().replay()).isEqualTo(3);

        awaitIdle(listener);
        assertThat(seen).containsExactly(0, 1, 2);
        assertThat(listener.deadLetters().size()).isZero();
    }

    @Test
    void replayGoesAheadOfAFullQueueAndEvictsNothing() throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b.overflow(Overflow.DROP_OLDEST)), range(0, 3));
        Listener<Integer> listener = run(on(queue).handle(this::fail));
        QueueConsumer.suspend(List.of(listener), PATIENCE);
        fill(queue, range(3, 3 + queue.capacity()));

        assertThat(listener.deadLetters().replay()).isEqualTo(3);

        assertThat(queue.stats().evicted()).isZero();
        assertThat(listener.deadLetters().list()).isEmpty();
        assertThat(listener.stop(PATIENCE).stream().map(Leftover::element).toList())
                .isEqualTo(range(0, 3 + queue.capacity()));
    }

    @Test
    void manyFailuresGiveFewLinesAndNoPayload() throws Exception {
        IQueue<String> queue = fill(queue(b -> b), Collections.nCopies(1000, "hunter2"));
        long before = System.nanoTime();

        Listener<String> listener = run(on(queue)
                .deadLetterCapacity(10)
                .deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST)
                .handle(secret -> {
                    Exception error = new IllegalStateException("refused", new IOException("closed"));
                    error.addSuppressed(new IOException("not rolled back"));
                    throw error;
                }));

        long periods = 1 + Duration.ofNanos(System.nanoTime() - before).toSeconds() / 10;
        assertThat(logs.lines()).hasSizeBetween(2, (int) (2 * periods)).noneMatch(line -> line.contains("hunter2"));
        assertThat(logs.lines().get(0))
                .startsWith("WARNING")
                .contains(
                        "'orders'",
                        "IllegalStateException: refused",
                        "IOException: closed",
                        "not rolled back",
                        "FailureTest");
        assertThat(listener.deadLetters().list().toString()).doesNotContain("hunter2", "refused");
        assertThat(listener.stop(PATIENCE).toString()).doesNotContain("hunter2", "refused");
    }

    @Test
    void aLoggerThatThrowsRepeatsNoElement() throws Exception {
        logs.afterEachLine(() -> {
            throw new IllegalStateException("The disk is full");
        });

        Listener<Integer> listener = run(on(queueOf(2)).handle(this::fail));

        assertThat(seen).containsExactly(0, 1);
        assertThat(deadElements(listener)).containsExactly(0, 1);
    }
}
