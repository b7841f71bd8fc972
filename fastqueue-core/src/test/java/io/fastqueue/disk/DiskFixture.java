package io.fastqueue.disk;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.disk.internal.QuickDevice;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import io.fastqueue.testing.FakeClock;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Logs;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The base of the tests that use a disk queue of numbers, and restart it. */
abstract class DiskFixture {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final Duration BRIEFLY = Duration.ofMillis(10);
    static final Retry TOMORROW = new Retry(2, Call.FOREVER, Call.FOREVER);
    static final UnaryOperator<Listener.Builder<Integer>> DEFAULTS = options -> options;

    /** Takes four bytes for each number. */
    static class Numbers implements Codec<Integer> {
        @Override
        public byte[] encode(Integer number) {
            return ByteBuffer.allocate(Integer.BYTES).putInt(number).array();
        }

        @Override
        public Integer decode(byte[] bytes) {
            return ByteBuffer.wrap(bytes).getInt();
        }
    }

    @TempDir
    Path directory;

    final QuickDevice device = new QuickDevice();
    final FakeClock clock = new FakeClock();
    final Calls calls = new Calls();
    final Logs logs = new Logs();

    /** The elements of the calls that returned, in order. */
    final Queue<Integer> handled = new ConcurrentLinkedQueue<>();

    private final CountDownLatch gate = new CountDownLatch(1);

    /** Opens when a thread has come to {@link #stall}. */
    final CountDownLatch stalled = new CountDownLatch(1);

    // What the next restart opens the queue with.
    UnaryOperator<QueueBuilder<Integer>> settings = builder -> builder;
    Codec<Integer> codec = new Numbers();
    ContextCodec contexts;

    DiskQueue<Integer> queue;

    /** The one that was started last. */
    QueueConsumer<?> consumer;

    private final List<QueueConsumer<?>> consumers = new ArrayList<>();

    @BeforeEach
    final void open() {
        queue = LogQueue.open(
                settings.apply(QueueBuilder.<Integer>named("orders").clock(clock)), directory, codec, contexts, device);
    }

    /** Shuts down cleanly and opens the queue again. A stop that waits for the backlog makes the test time out. */
    final void restart() {
        consumers.forEach(each -> assertThat(each.stop(Call.FOREVER)).isEmpty());
        consumers.clear();
        queue.shutdown();
        open();
    }

    final void restart(UnaryOperator<QueueBuilder<Integer>> newSettings) {
        settings = newSettings;
        restart();
    }

    final void push(int from, int to) {
        assertThat(queue.tryPushBulk(range(from, to))).isEqualTo(to - from);
    }

    final List<Integer> popAll() {
        return queue.tryPopBulk(Integer.MAX_VALUE);
    }

    final void start(QueueConsumer<?> next) {
        consumer = next;
        consumers.add(next);
        next.start();
    }

    final void listen(UnaryOperator<Listener.Builder<Integer>> options, Handler<Integer> handler) {
        start(options.apply(Listener.on(queue)).handle(number -> {
            handler.handle(number);
            handled.add(number);
        }));
    }

    final void listenToBatches(UnaryOperator<Listener.Builder<Integer>> options, Handler<List<Integer>> handler) {
        start(options.apply(Listener.on(queue)).handleBatches(batch -> {
            handler.handle(batch);
            handled.addAll(batch);
        }));
    }

    final void handleAll() throws InterruptedException {
        listen(DEFAULTS, number -> {});
        awaitIdle();
    }

    final void awaitIdle() throws InterruptedException {
        assertThat(consumer.awaitIdle(PATIENCE)).as("idle").isTrue();
    }

    final void awaitHandled(int count) {
        eventually().untilAsserted(() -> assertThat(handled.size()).isEqualTo(count));
    }

    final void awaitBlocked() {
        eventually().until(() -> consumer.state() == QueueConsumer.State.BLOCKED);
    }

    /** Waits for {@link #openTheGate}, whatever interrupts come. */
    final void stall() {
        stalled.countDown();
        while (gate.getCount() > 0) {
            try {
                gate.await();
            } catch (InterruptedException ignored) {
                // Like a handler in a call that cannot be interrupted.
            }
        }
    }

    final void openTheGate() {
        gate.countDown();
    }

    final List<Object> deadElements() {
        return queue.deadLetters().list().stream().map(DeadLetter::element).toList();
    }

    static void failIf(boolean fails) throws IOException {
        if (fails) {
            throw new IOException("broken");
        }
    }

    static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    @AfterEach
    final void shutDown() {
        openTheGate();
        try (logs;
                calls) {
            consumers.forEach(each -> each.stop(Duration.ZERO));
            queue.shutdown();
        }
    }
}
