package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static io.fastqueue.worker.ListenerFixture.atOnce;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What happens to the elements that have failed for good, and to their consumer when they fill the store. */
class DeadLetterTest extends ConsumerFixture {

    private final AtomicBoolean broken = new AtomicBoolean(true);

    private void block() {
        deadLetterCapacity = 3;
        push(0, 10);
        start(DEFAULTS, n -> failIf(broken.get()));
        awaitBlocked();
    }

    @Test
    void aFullStoreBlocksItsConsumerWhichLosesNothingAndSaysWhatToDo() throws Exception {
        block();
        broken.set(false);

        assertBusy();

        assertThat(handled).isEmpty();
        assertThat(deadElements()).containsExactly(0, 1, 2);
        assertThat(consumer.deadLetters().lost()).isZero();
        eventually()
                .untilAsserted(() -> assertThat(linesWith("is blocked"))
                        .singleElement()
                        .asString()
                        .startsWith("SEVERE")
                        .contains("'orders'", "Replay, discard or drain", "dead-letter-overflow: drop-oldest"));
    }

    @Test
    void aStopDoesNotWaitForABlockedConsumer() {
        block();

        assertThat(consumer.stop(FOREVER)).extracting(Leftover::element).containsExactly(3, 4, 5, 6, 7, 8, 9, 0, 1, 2);
    }

    @Test
    void replayUnblocksThoughTheQueueIsFull() throws Exception {
        queue = queue(b -> b.capacity(IQueue.MIN_CAPACITY));
        block();
        int end = 10 + queue.capacity() - queue.size();
        push(10, end);
        assertThat(queue.tryPush(end)).isFalse();
        broken.set(false);

        assertThat(consumer.deadLetters().replay()).isEqualTo(3);

        awaitIdle();
        assertThat(handled.stream().sorted().toList()).isEqualTo(range(0, end));
        assertThat(consumer.state()).isEqualTo(State.RUNNING);
    }

    @Test
    void drainingUnblocks() throws Exception {
        block();
        broken.set(false);

        assertThat(consumer.deadLetters().drain()).hasSize(3);

        awaitIdle();
        assertThat(handled).containsExactlyElementsOf(range(3, 10));
    }

    @Test
    void discardingOneLetterMakesRoomForOneMore() throws Exception {
        block();

        consumer.deadLetters().discard(List.of(letters().get(1).id()));

        eventually().until(() -> deadElements().contains(3));
        assertBusy();
        assertThat(deadElements()).containsExactly(0, 2, 3);
        assertThat(consumer.state()).isEqualTo(State.BLOCKED);
    }

    @Test
    void lettersThatFillTheByteBudgetBlockUntilItIsRaised() throws Exception {
        queue = queue(b -> b.maxBytes(20, n -> 10));
        push(0, 2);
        run(DEFAULTS, n -> failIf(n < 2));
        assertThat(consumer.state()).isEqualTo(State.BLOCKED);
        push(2, 3);
        assertBusy();

        queue.setByteLimit(30, n -> 10);

        awaitIdle();
        assertThat(handled).containsExactly(2);
    }

    @Test
    void dropOldestKeepsTheLatestAndNeverBlocks() throws Exception {
        deadLetterCapacity = 3;
        push(0, 10);

        run(options -> options.deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST), n -> failIf(true));

        assertThat(deadElements()).containsExactly(7, 8, 9);
        assertThat(consumer.deadLetters().lost()).isEqualTo(7);
        assertThat(consumer.state()).isEqualTo(State.RUNNING);
    }

    @Test
    void lettersAreReplayedAndDiscardedByIdsThatAreNeverReused() throws Exception {
        push(0, 3);
        run(DEFAULTS, n -> failIf(true));
        List<Long> ids = letters().stream().map(DeadLetter::id).toList();
        assertThat(ids).hasSize(3).isSorted().doesNotHaveDuplicates();

        assertThat(consumer.deadLetters().discard(List.of(ids.get(1), 99L))).isEqualTo(1);
        assertThat(consumer.deadLetters().replay(ids.subList(0, 2))).isEqualTo(1);

        awaitIdle();
        assertThat(deadElements()).containsExactly(2, 0);
        assertThat(letters().get(0).id()).isEqualTo(ids.get(2));
        assertThat(letters().get(1).id()).isGreaterThan(ids.get(2));
        assertThat(consumer.deadLetters().lost()).isZero();
    }

    @Test
    void anIdFromBeforeARestartDiscardsNoNewDeadLetter() throws Exception {
        push(0, 1);
        run(DEFAULTS, n -> failIf(true));
        long old = letters().get(0).id();
        consumer.stop(FOREVER);
        push(1, 2);
        run(DEFAULTS, n -> failIf(true));

        assertThat(consumer.deadLetters().discard(List.of(old))).isZero();
        assertThat(letters().get(0).id()).isStrictlyBetween(old, 1L << 53);
    }

    @Test
    void aRecovererTakesEachLetterInTheContextOfItsPush() throws Exception {
        deadLetterCapacity = 1;
        pushTraced("a", "b", "c");
        List<String> recovered = new CopyOnWriteArrayList<>();

        run(
                options -> options.retry(atOnce(2))
                        .recoverer(letter -> recovered.add(letter.element() + TRACE.get() + letter.attempts())),
                n -> failIf(n != 1));

        assertThat(recovered).containsExactly("0a2", "2c2");
        assertThat(letters()).isEmpty();
        assertThat(consumer.state()).isEqualTo(State.RUNNING);
    }

    @Test
    void aLetterWhoseRecovererThrowsIsKeptWithItsOwnError() throws Exception {
        push(0, 3);

        runBatches(
                options -> options.recoverer(letter -> {
                    if (letter.element().equals(1)) {
                        throw new IllegalStateException("no parking");
                    }
                }),
                batch -> failIf(true));

        assertThat(deadElements()).containsExactly(1);
        assertThat(letters().get(0).error()).isInstanceOf(IOException.class);
        assertThat(linesWith("recoverer threw")).singleElement().asString().contains("no parking");
    }

    @Test
    void anExceptionThatCannotBeMeasuredStillMakesOneLetter() throws Exception {
        push(0, 2);

        run(DEFAULTS, n -> {
            if (n == 0) {
                throw new IOException() {
                    @Override
                    public String getMessage() {
                        throw new StackOverflowError(); // as from printing an element that refers to itself
                    }
                };
            }
        });

        assertThat(deadElements()).containsExactly(0);
        assertThat(handled).containsExactly(1);
    }
}
