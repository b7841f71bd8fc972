package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.Transform;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** A queue, what the sink received, and pipelines that are stopped after each test. */
abstract class PipelineFixture {

    static final Duration PATIENCE = Duration.ofSeconds(30);

    /** How long a test looks for what must not happen. */
    static final Duration BRIEFLY = Duration.ofMillis(30);

    final IQueue<Integer> queue = new CQueue<>(IQueue.MIN_CAPACITY);
    final List<Integer> sunk = Collections.synchronizedList(new ArrayList<>());
    final CountDownLatch gate = new CountDownLatch(1);

    /** Opens when a sink has reached the gate. */
    final CountDownLatch stalled = new CountDownLatch(1);

    final Queue<Thread> threads = new ConcurrentLinkedQueue<>();

    private final List<Pipeline> started = new ArrayList<>();

    @AfterEach
    final void everyThreadEnds() {
        gate.countDown();
        started.forEach(pipeline -> pipeline.stop(Duration.ZERO));
        awaitThreadsEnded();
    }

    final PipelineBuilder<Integer> from() {
        return Pipeline.from("test", queue);
    }

    /** Starts a pipeline on threads that are recorded. */
    final Pipeline start(Pipeline pipeline) {
        pipeline.defaultThreads(name -> task -> newThread(task, name));
        started.add(pipeline);
        pipeline.start();
        return pipeline;
    }

    final Thread newThread(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    /** Sends the numbers below {@code count} through a pipeline. */
    final Pipeline run(int count, Pipeline pipeline) throws InterruptedException {
        push(0, count);
        awaitIdle(start(pipeline));
        return pipeline;
    }

    final void push(int from, int to) throws InterruptedException {
        assertThat(queue.waitPushBulk(range(from, to), PATIENCE)).isEqualTo(to - from);
    }

    /** A sink that stalls until the gate opens. */
    final void sinkAfterGate(int element) throws InterruptedException {
        stalled.countDown();
        gate.await();
        sunk.add(element);
    }

    final void awaitThreadsEnded() {
        eventually().until(() -> threads.stream().noneMatch(Thread::isAlive));
    }

    static void awaitIdle(Pipeline pipeline) throws InterruptedException {
        assertThat(pipeline.awaitIdle(PATIENCE))
                .as(() -> "idle: " + pipeline.stats())
                .isTrue();
    }

    static StageStats stage(Pipeline pipeline, String name) {
        return pipeline.stats().stages().get(pipeline.stageNames().indexOf(name));
    }

    static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    /** Returns a function that passes elements on, and dawdles over one in eight as the seed decides. */
    static Transform<Integer, Integer> dawdling(long seed) {
        return element -> {
            SplittableRandom random = new SplittableRandom(seed << 32 | element);
            if (random.nextInt(8) == 0) {
                LockSupport.parkNanos(random.nextInt(100_000));
            }
            return element;
        };
    }
}
