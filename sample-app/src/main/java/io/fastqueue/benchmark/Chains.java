package io.fastqueue.benchmark;

import static io.fastqueue.pipeline.StageOptions.DEFAULT_LINK_CAPACITY;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jctools.queues.varhandle.SpscVarHandleArrayQueue;

/** Joins three {@link Stages} into a channel. */
@SuppressWarnings("FutureReturnValueIgnored") // A relay that fails leaves elements undelivered, which fails the run.
final class Chains {

    private Chains() {}

    static Channel pipeline(Stages stages, IQueue<Message> queue) {
        return started(
                queue,
                Pipeline.from("benchmark", queue)
                        .map("first", stages::first)
                        .map("middle", stages::middle, stage -> stage.workers(stages.workers()))
                        .sink("last", stages::last));
    }

    static Channel started(IQueue<Message> queue, QueueConsumer<?> consumer) {
        consumer.start();
        return new Channel(new Port.Fast(queue).channel().producer())
                .closedBy(() -> consumer.stop(Duration.ofSeconds(10)));
    }

    static Channel queues(Stages stages, Load load) {
        return queues(stages, new ArrayBlockingQueue<>(load.capacity()));
    }

    /** Several workers keep order by passing their futures on. */
    static Channel queues(Stages stages, BlockingQueue<Message> source) {
        ExecutorService threads = Executors.newFixedThreadPool(stages.workers() + 2, Traffic.DAEMONS);
        if (stages.workers() == 1) {
            BlockingQueue<Message> toMiddle = new ArrayBlockingQueue<>(DEFAULT_LINK_CAPACITY);
            BlockingQueue<Message> toLast = new ArrayBlockingQueue<>(DEFAULT_LINK_CAPACITY);
            relay(threads, source, message -> toMiddle.put(stages.first(message)));
            relay(threads, toMiddle, message -> toLast.put(stages.middle(message)));
            relay(threads, toLast, stages::last);
        } else {
            BlockingQueue<Future<Message>> results = new ArrayBlockingQueue<>(DEFAULT_LINK_CAPACITY);
            relay(threads, source, message -> {
                stages.first(message);
                results.put(threads.submit(() -> stages.middle(message)));
            });
            relay(threads, results, result -> stages.last(result.get()));
        }
        return new Channel(new Port.Blocking(source).channel().producer()).closedBy(threads::shutdownNow);
    }

    /** One thread a stage, joined by JCTools' queues for one producer and one consumer. */
    static Channel spinning(Stages stages, int capacity) {
        Load.Idle idle = new Load(1, 3, capacity, 1, Calls.TRY).idle();
        Port source = new Port.Spinning(new SpscVarHandleArrayQueue<>(capacity), idle);
        Port toMiddle = new Port.Spinning(new SpscVarHandleArrayQueue<>(DEFAULT_LINK_CAPACITY), idle);
        Port toLast = new Port.Spinning(new SpscVarHandleArrayQueue<>(DEFAULT_LINK_CAPACITY), idle);
        ExecutorService threads = Executors.newFixedThreadPool(3, Traffic.DAEMONS);
        relay(threads, source, message -> toMiddle.put(stages.first(message)));
        relay(threads, toMiddle, message -> toLast.put(stages.middle(message)));
        relay(threads, toLast, stages::last);
        return new Channel(source.channel().producer()).closedBy(threads::shutdownNow);
    }

    private static void relay(ExecutorService threads, Port from, Handler<Message> stage) {
        threads.submit(() -> {
            while (true) {
                stage.handle(from.take());
            }
        });
    }

    private static <T> void relay(ExecutorService threads, BlockingQueue<T> from, Handler<T> stage) {
        threads.submit(() -> {
            while (true) {
                for (T element : Channels.takeBatch(from, Listener.DEFAULT_BATCH_SIZE)) {
                    stage.handle(element);
                }
            }
        });
    }
}
