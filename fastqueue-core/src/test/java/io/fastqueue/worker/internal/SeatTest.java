package io.fastqueue.worker.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class SeatTest {

    private final Worker earlier = newWorker();
    private final Seat seat = new Seat();

    @Test
    void onlyAVacantSeatIsLentAndOnlyToOneBorrower() {
        assertThat(seat.tryBorrow(earlier)).isFalse();
        seat.vacate();

        assertThat(seat.tryBorrow(earlier)).isTrue();

        assertThat(seat.isLent()).isTrue();
        assertThat(seat.tryBorrow(newWorker())).isFalse();
    }

    @Test
    void anOwnerGetsBackASeatThatWasGivenBack() {
        seat.vacate();
        assertThat(seat.tryBorrow(earlier)).isTrue();

        assertThat(seat.giveBack(earlier)).isTrue();

        assertThat(seat.isLent()).isFalse();
        assertThat(seat.reclaim()).isNull();
        assertThat(seat.tryBorrow(earlier)).isFalse();
    }

    @Test
    void anOwnerThatFindsItsSeatLentTradesSeatsAndNamesWithTheBorrower() throws Exception {
        FutureTask<Worker> reclaim = new FutureTask<>(seat::reclaim);
        Thread owner = new Thread(reclaim, "later");
        Thread borrower = new Thread(() -> {}, "earlier");
        seat.owner = owner;
        earlier.seat.owner = borrower;
        seat.vacate();
        assertThat(seat.tryBorrow(earlier)).isTrue();

        owner.start();

        assertThat(reclaim.get(30, TimeUnit.SECONDS)).isSameAs(earlier);
        assertThat(seat.giveBack(earlier)).isFalse();
        assertThat(seat.tryBorrow(earlier)).isFalse();
        assertThat(seat.owner).isSameAs(borrower);
        assertThat(earlier.seat.owner).isSameAs(owner);
        assertThat(borrower.getName()).isEqualTo("later");
        assertThat(owner.getName()).isEqualTo("earlier");
    }

    @Test
    void aRecallLastsUntilTheOwnerNextLeaves() {
        seat.vacate();
        seat.recall();
        assertThat(seat.isRecalled()).isTrue();

        assertThat(seat.reclaim()).isNull();
        seat.vacate();

        assertThat(seat.isRecalled()).isFalse();
    }

    private static Worker newWorker() {
        IQueue<Object> queue = new CQueue<>(IQueue.MIN_CAPACITY);
        Plan.Stage only = new Plan.Stage("only", null, Step.sink(element -> {}), new StageConfig(1));
        Plan plan = new Plan(queue, List.of(only), Plan::threadsNamed, null);
        Stage.Shared shared = new Stage.Shared(
                "test",
                plan,
                new QueueInput(queue, null),
                new LocalDeadLetters(new DeadLetterBounds("test", queue::maxBytes, 1, () -> {})),
                new PaceWatch(),
                new Timings(1));
        return new Worker(new Stage(shared, 0, List.of()), new RunControl(new ReentrantLock()), 0);
    }
}
