package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.testing.Call;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a stop hands over, in the cases where it could lose or delay something. */
class HandOverTest extends ConsumerFixture {

    private void giveUpWhenInterrupted() {
        try {
            stall();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Test
    void aCallThatReturnsWithTheInterruptOfAStopIsLeftOver() throws Exception {
        push(0, 3);
        start(DEFAULTS, n -> {
            if (n == 1) {
                giveUpWhenInterrupted();
            }
        });
        stalled.await();

        assertThat(describe(consumer.stop(Duration.ZERO))).containsExactly("1 INTERRUPTED", "2 BACKLOG");
    }

    @Test
    void aBatchWhosePushToAFullQueueIsInterruptedIsLeftOver() throws Exception {
        IQueue<Object> full = queue(b -> b.maxBytes(1, n -> 1).overflow(Overflow.BLOCK));
        full.push("first");
        push(0, 2);
        startBatches(DEFAULTS, batch -> {
            stalled.countDown();
            full.push(batch);
        });
        stalled.await();

        assertThat(describe(consumer.stop(Duration.ZERO))).containsExactly("0 INTERRUPTED", "1 INTERRUPTED");
    }

    @Test
    void aRecovererThatReturnsWithTheInterruptOfAStopHasTakenNothingAndIsNotCalledAgain() throws Exception {
        push(0, 2);
        startBatches(options -> options.recoverer(letter -> giveUpWhenInterrupted()), batch -> failIf(true));
        stalled.await();

        assertThat(describe(consumer.stop(Duration.ZERO))).containsExactly("0 DEAD_LETTER", "1 DEAD_LETTER");
    }

    @Test
    void aHandlerThatStopsItsOwnConsumerCanSaveEveryLeftoverThroughAChannel(@TempDir Path directory) throws Exception {
        Path file = directory.resolve("leftovers");
        CompletableFuture<List<Leftover<Object>>> saved = new CompletableFuture<>();
        push(0, 1005);

        start(DEFAULTS, n -> {
            List<Leftover<Object>> left = consumer.stop(FOREVER);
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                channel.write(ByteBuffer.allocate(left.size()));
                saved.complete(left);
            } catch (IOException e) {
                saved.completeExceptionally(e);
            }
        });

        assertThat(saved.get().stream().map(Leftover::element).toList()).isEqualTo(range(0, 1005));
        assertThat(saved.get().get(0).kind()).isEqualTo(Leftover.Kind.INTERRUPTED);
        assertThat(file).hasSize(1005);
        assertThat(consumer.state()).isEqualTo(State.STOPPED);
    }

    @Test
    void twoHandlersThatStopTheirConsumerDoNotWaitForEachOther() {
        CyclicBarrier together = new CyclicBarrier(2);
        Queue<Object> left = new ConcurrentLinkedQueue<>();
        push(0, 2);

        start(options -> options.workers(2).batchSize(1), n -> {
            together.await();
            consumer.stop(FOREVER).forEach(one -> left.add(one.element()));
        });

        eventually().until(() -> handled.size() == 2);
        assertThat(left).as("the element of the handler whose stop it was").hasSize(1);
    }

    @Test
    void lettersAndLeftoversGiveTheContextOfTheirPush() throws Exception {
        pushTraced("a", "b", "c");
        start(DEFAULTS, n -> {
            failIf(n == 0);
            stall();
        });
        stalled.await();
        assertThat(traceOf(letters().get(0).context())).isEqualTo("a");

        assertThat(consumer.stop(Duration.ZERO))
                .extracting(left -> left.element() + traceOf(left.context()) + " " + left.kind())
                .containsExactly("1b INTERRUPTED", "2c BACKLOG", "0a DEAD_LETTER");
    }

    @Test
    void detachHandsOverWhatHasLeftTheQueueAndLeavesTheRestInOrder() throws Exception {
        push(0, 2);
        start(DEFAULTS, n -> {
            failIf(n == 0);
            stall();
        });
        stalled.await();
        QueueConsumer.suspend(List.of(consumer), Duration.ZERO);
        push(2, 100);
        Call<Boolean> producer = calls.start(() -> range(100, 5000).stream().allMatch(queue::push));

        List<Leftover<Object>> left = consumer.detach(FOREVER);

        assertThat(producer.result()).isTrue();
        assertThat(describe(left)).containsExactly("1 INTERRUPTED", "0 DEAD_LETTER");
        assertThat(queue.stats().pushed()).isEqualTo(5000);
        assertThat(queue.tryPopBulk(5000)).isEqualTo(range(2, 5000));
    }

    @Test
    void detachWorksOffTheBacklogThatFitsItsTimeout() {
        push(0, 1000);
        start(DEFAULTS, n -> {});

        assertThat(consumer.detach(PATIENCE)).isEmpty();

        assertThat(List.copyOf(handled)).isEqualTo(range(0, 1000));
    }
}
