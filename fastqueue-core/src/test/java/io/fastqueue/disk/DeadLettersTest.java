package io.fastqueue.disk;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Dead letters are on disk too. */
class DeadLettersTest extends DiskFixture {

    /** How far new letters have come on their way from the backlog to their own log. */
    enum Moment {
        BEFORE_THE_COPY,
        DURING_THE_COPY,
        AFTER_A_RESTART
    }

    private final AtomicBoolean broken = new AtomicBoolean(true);
    private final Queue<Integer> archived = new ConcurrentLinkedQueue<>();

    private void startTwoLines() {
        start(Pipeline.from("orders", queue)
                .branch(side -> side.sink("archive", archived::add))
                .sink("send", number -> {
                    failIf(broken.get());
                    handled.add(number);
                }));
    }

    /** Makes letters of 0 to 3 on one of two lines, and keeps the syncer where it is until the gate opens. */
    private void failFour(Moment moment) throws InterruptedException {
        switch (moment) {
            case BEFORE_THE_COPY -> device.onBacklogSync = this::stall;
            case DURING_THE_COPY -> device.onLetterSync = this::stall;
            case AFTER_A_RESTART -> {}
        }
        push(0, 4);
        if (moment == Moment.BEFORE_THE_COPY) {
            stalled.await();
        }
        startTwoLines();
        awaitIdle();
        consumer.stop(PATIENCE);
        switch (moment) {
            case BEFORE_THE_COPY -> {}
            case DURING_THE_COPY -> stalled.await();
            case AFTER_A_RESTART -> restart();
        }
        assertThat(deadElements()).containsExactly(0, 1, 2, 3);
        broken.set(false);
    }

    private List<Long> idOf(int element) {
        return queue.deadLetters().list().stream()
                .filter(letter -> letter.element().equals(element))
                .map(DeadLetter::id)
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void whatIsDiscardedOrDrainedStaysGone(Moment moment) throws Exception {
        failFour(moment);
        assertThat(queue.deadLetters().discard(idOf(1))).isOne();
        assertThat(queue.deadLetters().drain()).extracting(DeadLetter::element).containsExactly(0, 2, 3);
        openTheGate();
        restart();

        assertThat(deadElements()).isEmpty();
        assertThat(queue.size()).isZero();
        assertThat(queue.diskStats().fileBytes()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aReplayThatHasFinishedIsNotRepeated(Moment moment) throws Exception {
        failFour(moment);
        assertThat(queue.deadLetters().replay(idOf(1))).isOne();
        startTwoLines();
        awaitIdle();
        openTheGate();
        restart();

        assertThat(handled).containsExactly(1);
        assertThat(archived).containsExactly(0, 1, 2, 3);
        assertThat(deadElements()).containsExactly(0, 2, 3);
        assertThat(queue.size()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aReplayThatARestartOvertakesStillTakesOnlyTheLineThatFailed(Moment moment) throws Exception {
        failFour(moment);
        assertThat(queue.deadLetters().replay(idOf(1))).isOne();
        openTheGate();
        restart();
        assertThat(queue.size()).isOne();
        startTwoLines();
        awaitIdle();

        assertThat(handled).containsExactly(1);
        assertThat(archived).containsExactly(0, 1, 2, 3);
        assertThat(deadElements()).containsExactly(0, 2, 3);
    }

    @ParameterizedTest
    @EnumSource
    void aReplayThatFailsIsOneLetterAgain(Moment moment) throws Exception {
        failFour(moment);
        broken.set(true);
        queue.deadLetters().replay(idOf(1));
        startTwoLines();
        awaitIdle();
        openTheGate();
        restart();

        assertThat(deadElements()).containsExactly(0, 2, 3, 1);
        assertThat(queue.size()).isZero();
    }

    @Test
    void aLetterMayMoveWhileItsReplayIsInHand() throws Exception {
        failFour(Moment.BEFORE_THE_COPY);
        AtomicBoolean copied = new AtomicBoolean();
        AtomicBoolean moved = new AtomicBoolean();
        device.onLetterSync = () -> copied.set(true);
        queue.deadLetters().replay(idOf(1));
        listen(DEFAULTS, number -> {
            if (number == 1) {
                openTheGate();
                eventually().untilTrue(copied);
                device.onBacklogSync = () -> moved.set(true); // the syncer's next round
                queue.push(4);
                eventually().untilTrue(moved);
            }
        });
        awaitIdle();
        restart();

        assertThat(handled).containsExactly(1, 4);
        assertThat(deadElements()).containsExactly(0, 2, 3);
        assertThat(queue.size()).isZero();
    }

    @Test
    void aLetterIsTheSameAfterARestartAndNewOnesGetNewIds() throws Exception {
        push(0, 1);
        listen(options -> options.retry(new Retry(3, Duration.ZERO, Duration.ZERO)), number -> failIf(true));
        awaitIdle();
        DeadLetter<Object> before = queue.deadLetters().list().get(0);
        restart();
        push(1, 2);
        listen(DEFAULTS, number -> failIf(true));
        awaitIdle();

        DeadLetter<Object> after = queue.deadLetters().list().get(0);
        assertThat(after)
                .returns(before.id(), DeadLetter::id)
                .returns(3, DeadLetter::attempts)
                .returns(before.stage(), DeadLetter::stage)
                .returns(before.failedAt().truncatedTo(ChronoUnit.MILLIS), DeadLetter::failedAt);
        assertThat(RecordedException.classNameOf(after.error())).isEqualTo("java.io.IOException");
        assertThat(after.error()).hasMessageContaining("broken");
        assertThat(deadElements()).containsExactly(0, 1);
    }

    @Test
    void anIdDoesNotComeAgainAfterItsDeadLetterIsGoneAndTheQueueHasRestarted() throws Exception {
        failFour(Moment.AFTER_A_RESTART);
        long last = idOf(3).get(0);
        queue.deadLetters().discard();
        restart();
        push(4, 5);
        listen(DEFAULTS, number -> failIf(true));
        awaitIdle();

        assertThat(idOf(4).get(0)).isGreaterThan(last);
    }

    @Test
    void onlyAListDecodesTheElements() throws Exception {
        failFour(Moment.AFTER_A_RESTART);
        Queue<Integer> decoded = new ConcurrentLinkedQueue<>();
        codec = new Numbers() {
            @Override
            public Integer decode(byte[] bytes) {
                Integer number = super.decode(bytes);
                decoded.add(number);
                return number;
            }
        };
        restart();

        DeadLetterCatalog catalog = DeadLetterCatalog.of(queue.deadLetters());
        assertThat(catalog.discard(List.of(catalog.page(0, 1).letters().get(0).id())))
                .isOne();
        assertThat(decoded).isEmpty();
        assertThat(deadElements()).containsExactly(1, 2, 3);
        assertThat(catalog.discard()).isEqualTo(3);
        assertThat(decoded).containsExactly(1, 2, 3);
    }

    @Test
    void anErrorWhoseMessageThrowsStillMakesALetter() throws Exception {
        push(0, 1);
        listen(DEFAULTS, number -> {
            throw new IOException() {
                @Override
                public String getMessage() {
                    throw new IllegalStateException();
                }
            };
        });
        awaitIdle();
        restart();

        assertThat(deadElements()).containsExactly(0);
    }

    @Test
    void afterTheShutdownNoLetterCanBeRemoved() throws Exception {
        failFour(Moment.AFTER_A_RESTART);
        List<Long> id = idOf(1);
        queue.shutdown();

        assertThat(queue.deadLetters().replay()).isZero();
        assertThat(queue.deadLetters().discard(id)).isZero();
        assertThat(queue.deadLetters().drain()).isEmpty();
    }

    @Test
    void aFullStoreBlocksItsListenerAcrossARestartUntilThereIsRoom() throws Exception {
        push(0, 10);
        listen(options -> options.deadLetterCapacity(3), number -> failIf(true));
        awaitBlocked();
        restart();
        listen(options -> options.deadLetterCapacity(3), number -> {});
        awaitBlocked();
        assertThat(queue.size()).isEqualTo(7);

        queue.deadLetters().replay();
        awaitIdle();
        assertThat(handled).containsExactlyInAnyOrderElementsOf(range(0, 10));
    }

    @Test
    void roomInAFullStoreWakesEveryConsumer() throws Exception {
        push(0, 2);
        start(Pipeline.from("orders", queue)
                .deadLetterCapacity(1)
                .mapBatch(
                        "pair", batch -> batch, options -> options.batchSize(2).linger(PATIENCE))
                .sink("send", number -> failIf(number == 0), options -> options.batchSize(1)));
        QueueConsumer<?> first = consumer;
        awaitBlocked();
        listen(options -> options.deadLetterCapacity(1), number -> {});
        assertThat(first.awaitIdle(BRIEFLY)).isFalse();

        queue.deadLetters().drain();
        assertThat(first.awaitIdle(PATIENCE)).isTrue();
    }

    @Test
    void droppedLettersStayGoneAndARestartDropsNoMore() throws Exception {
        int capacity = DeadLetters.DEFAULT_CAPACITY + 100;
        push(0, capacity + 5);
        listenToBatches(
                options -> options.deadLetterCapacity(capacity).deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST),
                batch -> failIf(true));
        awaitIdle();
        assertThat(queue.deadLetters().lost()).isEqualTo(5);
        restart();

        assertThat(queue.deadLetters().size()).isEqualTo(capacity);
        assertThat(deadElements()).isEqualTo(range(5, capacity + 5));
    }

    @Test
    void aReplayedBatchIsHalvedDownToItsBadElement() throws Exception {
        push(0, 8);
        listenToBatches(DEFAULTS, batch -> failIf(true));
        awaitIdle();
        restart();
        assertThat(queue.deadLetters().replay()).isEqualTo(8);
        listenToBatches(DEFAULTS, batch -> failIf(batch.contains(5)));
        awaitIdle();

        assertThat(handled).containsExactly(0, 1, 2, 3, 4, 6, 7);
        assertThat(deadElements()).containsExactly(5);
    }

    @Test
    void whatARecovererTakesIsFinished() throws Exception {
        push(0, 3);
        listen(options -> options.recoverer(letter -> failIf(letter.element() == 1)), number -> failIf(true));
        awaitIdle();
        restart();

        assertThat(deadElements()).containsExactly(1);
        assertThat(queue.size()).isZero();
    }

    @Test
    void aLetterThatFindsNoSpaceIsDeliveredAgainAfterARestart() throws Exception {
        push(0, 1);
        device.full = true;
        restart(); // which leaves it without the file that it keeps in reserve
        listen(DEFAULTS, number -> failIf(true));
        awaitIdle();
        assertThat(deadElements()).containsExactly(0);
        restart();

        assertThat(popAll()).containsExactly(0);
    }

    private void restartUnableToDecodeBelow(int first) {
        codec = new Numbers() {
            @Override
            public Integer decode(byte[] bytes) {
                int number = super.decode(bytes);
                if (number < first && broken.get()) {
                    throw new IllegalArgumentException("secret");
                }
                return number;
            }
        };
        restart();
    }

    @Test
    void anUndecodableRecordIsALetterOfBytesUntilACodecCanReadIt() throws Exception {
        push(0, 3);
        restartUnableToDecodeBelow(1);
        handleAll();
        assertThat(handled).containsExactly(1, 2);
        assertThat(deadElements()).containsExactly(new byte[4]);
        assertThat(logs.lines()).anyMatch(line -> line.contains("cannot be decoded"));
        assertThat(logs.lines()).noneMatch(line -> line.contains("secret"));

        broken.set(false);
        restart();
        assertThat(deadElements()).containsExactly(0);
        queue.deadLetters().replay();
        assertThat(popAll()).containsExactly(0);
    }

    @Test
    void anUndecodableBacklogStaysOnDiskOnceTheLettersAreFull() throws Exception {
        push(0, 1000);
        restartUnableToDecodeBelow(1000);
        listen(options -> options.deadLetterCapacity(10), number -> {});
        awaitBlocked();
        assertThat(consumer.awaitIdle(BRIEFLY)).isFalse();
        assertThat(queue.deadLetters().size()).isEqualTo(10);

        broken.set(false);
        queue.deadLetters().replay();
        awaitIdle();
        assertThat(handled.stream().filter(n -> n < 10).toList()).isEqualTo(range(0, 10));
        assertThat(handled.stream().filter(n -> n >= 10).toList()).isEqualTo(range(10, 1000));
    }

    @Test
    void popsDoNotTurnAnUndecodableBacklogIntoLettersBeyondTheirBound() throws Exception {
        restart(builder -> builder.maxBytes(4000));
        push(0, 1000);
        settings = builder -> builder.maxBytes(40);
        restartUnableToDecodeBelow(1000);

        assertThat(queue.waitPop(BRIEFLY)).isNull();
        assertThat(queue.deadLetters().size()).isEqualTo(10);
        broken.set(false);
        queue.deadLetters().drain();
        assertThat(queue.waitPop(PATIENCE)).isEqualTo(10);
    }
}
