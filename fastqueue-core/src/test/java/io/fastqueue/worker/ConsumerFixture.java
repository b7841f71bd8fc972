package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.testing.Calls;
import io.fastqueue.testing.FakeClock;
import io.fastqueue.worker.ConsumerKind.Options;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The base of the tests that hold for listeners and stages alike. Each subclass is one topic, and runs once per {@link
 * ConsumerKind}. A test fills {@link #queue} with numbers, and starts one consumer of it.
 */
@ParameterizedClass(name = "{0}")
@EnumSource(ConsumerKind.class)
abstract class ConsumerFixture {

    static final Duration PATIENCE = ListenerFixture.PATIENCE;
    static final Options DEFAULTS = options -> {};
    static final ThreadLocal<String> TRACE = ThreadLocal.withInitial(() -> "none");

    @Parameter
    ConsumerKind kind;

    final FakeClock clock = new FakeClock();
    final Calls calls = new Calls();
    final Logs logs = new Logs();

    /** The elements of the calls that returned, in order. */
    final Queue<Integer> handled = new ConcurrentLinkedQueue<>();

    /** Handlers wait here to stall. */
    final CountDownLatch gate = new CountDownLatch(1);

    /** Opens when a handler has reached the gate. */
    final CountDownLatch stalled = new CountDownLatch(1);

    IQueue<Object> queue = queue(b -> b);
    int deadLetterCapacity = DeadLetters.DEFAULT_CAPACITY;
    QueueConsumer<Object> consumer;

    final IQueue<Object> queue(UnaryOperator<QueueBuilder<Object>> settings) {
        return settings.apply(QueueBuilder.named("orders").clock(clock)).build();
    }

    final void push(int from, int to) {
        assertThat(queue.tryPushBulk(range(from, to))).isEqualTo(to - from);
    }

    /** Replaces the queue by one that carries {@link #TRACE}, and pushes 0, 1 and so on, each under its own trace. */
    final void pushTraced(String... traces) {
        queue = queue(b -> b.context(ConsumerFixture::captureTrace));
        for (int n = 0; n < traces.length; n++) {
            TRACE.set(traces[n]);
            queue.push(n);
        }
        TRACE.remove();
    }

    private static PushContext captureTrace() {
        String trace = TRACE.get();
        return () -> {
            String before = TRACE.get();
            TRACE.set(trace);
            return () -> TRACE.set(before);
        };
    }

    @SuppressWarnings("try")
    static String traceOf(PushContext context) throws Exception {
        try (AutoCloseable entered = context.enter()) {
            return TRACE.get();
        }
    }

    final void start(Options options, Handler<Integer> handler) {
        consumer = kind.handle(queue, deadLetterCapacity, options, element -> {
            handler.handle((Integer) element);
            handled.add((Integer) element);
        });
        consumer.start();
    }

    final void startBatches(Options options, Handler<List<Integer>> handler) {
        consumer = kind.handleBatches(queue, deadLetterCapacity, options, elements -> {
            List<Integer> batch = elements.stream().map(Integer.class::cast).toList();
            handler.handle(batch);
            handled.addAll(batch);
        });
        consumer.start();
    }

    final void run(Options options, Handler<Integer> handler) throws InterruptedException {
        start(options, handler);
        awaitIdle();
    }

    final void runBatches(Options options, Handler<List<Integer>> handler) throws InterruptedException {
        startBatches(options, handler);
        awaitIdle();
    }

    final void awaitIdle() throws InterruptedException {
        assertThat(consumer.awaitIdle(PATIENCE)).as("idle").isTrue();
    }

    final void assertBusy() throws InterruptedException {
        assertThat(consumer.awaitIdle(ListenerFixture.BRIEFLY)).as("idle").isFalse();
    }

    final void awaitBlocked() {
        eventually().until(() -> consumer.state() == State.BLOCKED);
    }

    final void stall() throws InterruptedException {
        stalled.countDown();
        gate.await();
    }

    static void failIf(boolean fails) throws IOException {
        if (fails) {
            throw new IOException("broken");
        }
    }

    final List<DeadLetter<Object>> letters() {
        return consumer.deadLetters().list();
    }

    final List<Integer> deadElements() {
        return letters().stream().map(letter -> (Integer) letter.element()).toList();
    }

    final List<String> linesWith(String text) {
        return logs.lines().stream().filter(line -> line.contains(text)).toList();
    }

    static List<String> describe(List<Leftover<Object>> left) {
        return left.stream().map(one -> one.element() + " " + one.kind()).toList();
    }

    static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    @AfterEach
    final void stopTheConsumer() {
        gate.countDown();
        try (logs;
                calls) {
            consumer.stop(Duration.ZERO);
            assertThat(linesWith("outside a handler")).isEmpty();
        }
    }
}
