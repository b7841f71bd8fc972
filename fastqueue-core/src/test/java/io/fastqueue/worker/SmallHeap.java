package io.fastqueue.worker;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Programs for a JVM with a small heap, each of which exits with 0 if all is well. */
enum SmallHeap {

    /** The errors are in {@code notOn}, so that no pacing delays the block. */
    LARGE_DEAD_LETTERS_BLOCK_THE_CONSUMER_FIRST("32m") {
        @Override
        void run() throws Exception {
            for (ConsumerKind kind : ConsumerKind.values()) {
                failUntilBlocked(kind, () -> new Parcel(List.of(new byte[LARGE])), element -> failAtDepth(0));
                failUntilBlocked(kind, Object::new, element -> failAtDepth(150));
                failUntilBlocked(kind, Object::new, element -> {
                    throw new IOException("x".repeat(LARGE));
                });
            }
        }
    },

    /** A million elements take 28 MB, and an object for each leftover would take more than that again. */
    A_BACKLOG_OF_HALF_THE_HEAP_IS_HANDED_OVER("51m") {
        @Override
        void run() {
            for (ConsumerKind kind : ConsumerKind.values()) {
                handOver(kind, 1_000_000);
            }
        }
    },

    /** The results of one input take 2.5 MB, and the worker has taken all of those inputs at once. */
    A_FLAT_MAP_THAT_TURNS_PROLIFIC_PILES_UP_NO_RESULTS("32m") {
        @Override
        void run() throws Exception {
            int plain = 20_000;
            int prolific = 40;
            int results = 100_000;
            IQueue<Integer> queue = QueueBuilder.<Integer>named("orders").build();
            IntStream.range(0, plain + prolific).forEach(queue::push);
            expectAllToPass(
                    plain + prolific * results,
                    Pipeline.from("orders", queue)
                            .flatMap(
                                    "split",
                                    n -> IntStream.range(0, n < plain ? 1 : results)
                                            .boxed()
                                            .toList())
                            .sink("store", n -> {}),
                    () -> {});
        }
    },

    LARGE_ELEMENTS_BEFORE_A_SLOW_SINK_MEET_BACK_PRESSURE("24m") {
        @Override
        void run() throws Exception {
            int count = 1500;
            IQueue<byte[]> queue = QueueBuilder.<byte[]>named("orders")
                    .maxBytes(4 << 20)
                    .overflow(Overflow.BLOCK)
                    .build();
            expectAllToPass(
                    count,
                    Pipeline.from("orders", queue)
                            .map("decode", byte[]::clone, stage -> stage.workers(2))
                            .map("encode", byte[]::clone)
                            .sink("store", bytes -> LockSupport.parkNanos(200_000)),
                    () -> IntStream.range(0, count).forEach(n -> queue.push(new byte[LARGE])));
        }
    },

    WORKERS_AND_TIMEOUTS_OUTLAST_A_FULL_HEAP("16m") {
        @Override
        void run() throws Exception {
            List<Traffic> traffic =
                    Stream.of(ConsumerKind.values()).map(Traffic::new).toList();
            for (Traffic each : traffic) {
                each.warmUp();
            }
            traffic.forEach(Traffic::begin);
            keepTheHeapFull(Duration.ofMillis(700));
            for (Traffic each : traffic) {
                each.check();
            }
        }
    };

    private static final int LARGE = 64 << 10;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @SuppressWarnings("UnusedVariable") // it only keeps memory alive
    private static Object[] ballast;

    final String heap;

    private record Parcel(List<byte[]> parts) {}

    SmallHeap(String heap) {
        this.heap = heap;
    }

    abstract void run() throws Exception;

    /** Exits in any case, since a worker that is left running would keep the JVM alive. */
    @SuppressWarnings("CatchAndPrintStackTrace")
    public static void main(String[] arguments) {
        int status = 1;
        try {
            valueOf(arguments[0]).run();
            status = 0;
        } catch (Throwable failure) {
            failure.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }

    private static void failUntilBlocked(ConsumerKind kind, Supplier<Object> elements, Handler<Object> handler)
            throws InterruptedException {
        IQueue<Object> queue = QueueBuilder.named("orders").build();
        QueueConsumer<Object> consumer = kind.handle(
                queue,
                DeadLetters.DEFAULT_CAPACITY,
                options -> options.retry(Retry.NONE.notOn(IOException.class)),
                handler);
        consumer.start();
        int pushed = 0;
        for (; consumer.state() != State.BLOCKED; pushed++) {
            queue.push(elements.get());
            expect(kind + " is idle", consumer.awaitIdle(PATIENCE));
        }
        List<Leftover<Object>> left = consumer.stop(PATIENCE);
        expect(kind + " keeps all " + pushed + " letters", pushed > 10 && left.size() == pushed);
        expect(kind + " had memory", left.stream().allMatch(one -> one.error() instanceof IOException));
    }

    private static void expectAllToPass(int count, Pipeline pipeline, Runnable producer) throws InterruptedException {
        pipeline.start();
        producer.run();
        expect("idle", pipeline.awaitIdle(PATIENCE.multipliedBy(4)));
        List<StageStats> stages = pipeline.stats().stages();
        expect("all pass: " + stages, stages.get(stages.size() - 1).out() == count);
    }

    private static void failAtDepth(int frames) throws IOException {
        if (frames > 0) {
            failAtDepth(frames - 1);
        }
        throw new IOException();
    }

    private static void handOver(ConsumerKind kind, int count) {
        IQueue<Object> queue = QueueBuilder.named("orders").capacity(count).build();
        for (long n = 0; n < count; n++) {
            queue.push(n);
        }
        QueueConsumer<Object> consumer = kind.handle(queue, 1, options -> {}, n -> new CountDownLatch(1).await());
        consumer.start();
        long next = 0;
        for (Leftover<Object> left : consumer.stop(Duration.ofMillis(10))) {
            expect("in order", (Long) left.element() == next++);
        }
        expect(kind + " hands over all, not " + next, next == count);
    }

    private static void keepTheHeapFull(Duration time) {
        long nanos = time.toNanos();
        long start = System.nanoTime();
        for (int length = 1 << 16; System.nanoTime() - start < nanos; ) {
            try {
                Object[] piece = new Object[length];
                piece[0] = ballast;
                ballast = piece;
            } catch (OutOfMemoryError full) {
                if (length > 1) {
                    length >>= 4;
                    start = System.nanoTime();
                }
            }
        }
        ballast = null;
    }

    private static void expect(String what, boolean holds) {
        if (!holds) {
            throw new AssertionError("Expected: " + what);
        }
    }

    /** A consumer whose calls go on for a second, at its queue's rate. One in ten is retried, and a negative one hangs. */
    private static final class Traffic {

        private static final int COUNT = 500;
        private static final int WARM_UP = 20;

        private final ConsumerKind kind;
        private final AtomicIntegerArray handled = new AtomicIntegerArray(COUNT);
        private final IQueue<Object> queue =
                QueueBuilder.named("orders").rate(COUNT).burst(10).build();
        private final QueueConsumer<Object> consumer;

        Traffic(ConsumerKind kind) {
            this.kind = kind;
            Duration backoff = Duration.ofMillis(1);
            this.consumer = kind.handle(
                    queue,
                    DeadLetters.DEFAULT_CAPACITY,
                    options -> options.workers(2).timeout(Duration.ofMillis(20)).retry(new Retry(2, backoff, backoff)),
                    element -> handle((Integer) element));
            consumer.start();
        }

        private void handle(int n) throws Exception {
            if (n < 0) {
                new CountDownLatch(1).await();
            }
            if (n % 10 == 0 && Retry.currentAttempt() == 1) {
                throw new IOException();
            }
            handled.set(n, 1);
        }

        /** Takes every path once, since the JVM never retries a class whose initialiser ran out of memory. */
        void warmUp() throws InterruptedException {
            queue.tryPushBulk(IntStream.range(-1, WARM_UP).boxed().toList());
            expect(kind + " is idle", consumer.awaitIdle(PATIENCE));
        }

        void begin() {
            queue.tryPushBulk(IntStream.range(WARM_UP, COUNT).boxed().toList());
        }

        void check() throws InterruptedException {
            queue.push(-2);
            expect(kind + " is idle again", consumer.awaitIdle(PATIENCE));
            expect(kind + " runs", consumer.state() == State.RUNNING);
            List<Object> dead = consumer.deadLetters().list().stream()
                    .map(DeadLetter::element)
                    .toList();
            expect(kind + " times calls out", dead.contains(-2));
            for (int n = 0; n < COUNT; n++) {
                expect(kind + " accounts for " + n, handled.get(n) == 1 || dead.contains(n));
            }
        }
    }
}
