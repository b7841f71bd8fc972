package io.fastqueue.benchmark;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.function.IntFunction;

/**
 * Retries as one would write them with the JDK alone. Workers take batches from blocking queues. A timer thread makes
 * each retry itself, so that no retry waits behind the backlog.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A task that fails leaves elements undelivered, which fails the run.
final class JdkRetries {

    private final FlakyHandler handler;
    private final Load load;
    private final IntFunction<BlockingQueue<Message>> queues;
    private final ExecutorService workers = Executors.newCachedThreadPool(Traffic.DAEMONS);
    private final ScheduledExecutorService timer = new ScheduledThreadPoolExecutor(1, Traffic.DAEMONS);

    JdkRetries(FlakyHandler handler, Load load, IntFunction<BlockingQueue<Message>> queues) {
        this.handler = handler;
        this.load = load;
        this.queues = queues;
    }

    /** The workers share one queue, and any element may pass another. */
    Channel unkeyed() {
        BlockingQueue<Message> queue = queues.apply(load.capacity());
        for (int i = 0; i < load.consumers(); i++) {
            startWorker(queue, this::callOrRetry);
        }
        return new Channel(new Port.Blocking(queue).channel().producer()).closedBy(this::close);
    }

    private void callOrRetry(Message message) {
        if (!call(message)) {
            afterBackoff(() -> callOrRetry(message));
        }
    }

    /**
     * Each worker has its own queue and a share of the keys. What it sets aside behind a retry is bounded by the
     * capacity, as ours is.
     */
    Channel keyed() {
        Semaphore room = new Semaphore(load.capacity());
        List<BlockingQueue<Message>> shards = new ArrayList<>();
        for (int i = 0; i < load.consumers(); i++) {
            BlockingQueue<Message> shard = queues.apply(load.capacity() / load.consumers());
            shards.add(shard);
            Map<Integer, KeyBacklog> backlogs = new HashMap<>();
            startWorker(shard, message -> {
                KeyBacklog backlog = backlogs.computeIfAbsent(FlakyHandler.key(message), key -> new KeyBacklog(room));
                if (!backlog.callOrKeep(message)) {
                    room.acquire();
                }
            });
        }
        return new Channel(tally -> {
                    for (int i = 0; i < Load.RUN; i++) {
                        Message message = tally.produce();
                        shards.get(FlakyHandler.key(message) % shards.size()).put(message);
                    }
                })
                .closedBy(this::close);
    }

    private void startWorker(BlockingQueue<Message> queue, Handler<Message> work) {
        workers.submit(() -> {
            while (true) {
                for (Message message : Channels.takeBatch(queue, Listener.DEFAULT_BATCH_SIZE)) {
                    work.handle(message);
                }
            }
        });
    }

    /** Returns whether the call succeeded. */
    private boolean call(Message message) {
        try {
            handler.handle(message);
            return true;
        } catch (FlakyHandler.Unavailable e) {
            return false;
        }
    }

    private void afterBackoff(Runnable retry) {
        timer.schedule(retry, FlakyHandler.BACKOFF.toNanos(), NANOSECONDS);
    }

    private void close() {
        workers.shutdownNow();
        timer.shutdownNow();
    }

    /** An element that waits for its retry, and the later elements of its key. */
    private final class KeyBacklog {
        private final Queue<Message> waiting = new ArrayDeque<>();
        private final Semaphore room;

        KeyBacklog(Semaphore room) {
            this.room = room;
        }

        /** Returns true if the element is done, and false if it is kept here. */
        synchronized boolean callOrKeep(Message message) {
            if (waiting.isEmpty()) {
                if (call(message)) {
                    return true;
                }
                afterBackoff(this::resume);
            }
            waiting.add(message);
            return false;
        }

        private synchronized void resume() {
            int before = waiting.size();
            while (!waiting.isEmpty() && call(waiting.element())) {
                waiting.remove();
            }
            if (!waiting.isEmpty()) {
                afterBackoff(this::resume);
            }
            room.release(before - waiting.size());
        }
    }
}
