package io.fastqueue.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;

/** Producer and consumer threads that run over one channel, from construction until {@link #stop}. */
final class Traffic {

    static final ThreadFactory DAEMONS = task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    };

    private static final int PATIENCE_SECONDS = 30;

    private final Channel channel;
    private final Tallies tallies;
    private final Crew consumers = new Crew();
    private final Crew producers = new Crew();
    private volatile boolean producing = true;

    Traffic(Channel channel, int producerCount, int consumerCount, Tallies tallies, ThreadFactory threads) {
        this.channel = channel;
        this.tallies = tallies;
        Channel.Side consumer = channel.consumer();
        Channel.Side producer = channel.producer();
        for (int i = 0; consumer != null && i < consumerCount; i++) {
            consumers.start(threads, tallies.add(), tally -> {
                while (true) {
                    consumer.run(tally);
                }
            });
        }
        for (int i = 0; i < producerCount; i++) {
            producers.start(threads, tallies.add(), tally -> {
                while (producing) {
                    producer.run(tally);
                }
            });
        }
    }

    long produced() {
        return tallies.sum(Tally::produced);
    }

    /** Returns how many elements have been read. */
    long delivered() {
        return tallies.sum(Tally::delivered);
    }

    boolean isProducer(long threadId) {
        return producers.threads.stream().anyMatch(thread -> thread.getId() == threadId);
    }

    /**
     * Stops the producers, and the consumers only when the queue is empty, so that nobody is left waiting for the other
     * side. Fails if a thread failed, or if what was read is not what was produced.
     */
    void stop() throws InterruptedException, ExecutionException, TimeoutException {
        producing = false;
        consumers.rethrowFailure();
        producers.join();
        channel.drain().run(tallies.add());
        long due = produced();
        awaitDelivery(due);
        consumers.threads.forEach(Thread::interrupt);
        consumers.join();
        channel.close().run();
        if (delivered() != due || tallies.sum(Tally::balance) != 0) {
            throw new IllegalStateException("The " + delivered() + " elements delivered are not the " + due + " due");
        }
    }

    void awaitDelivery(long due) throws InterruptedException, TimeoutException {
        long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
        while (delivered() < due) {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("Only " + delivered() + " of " + due + " elements were delivered");
            }
            Thread.sleep(1);
        }
    }

    /** Ends, without a check, the threads that {@link #stop} has not. */
    void abandon() {
        producing = false;
        producers.threads.forEach(Thread::interrupt);
        consumers.threads.forEach(Thread::interrupt);
        channel.close().run();
    }

    /** The threads of one side. */
    private static final class Crew {
        private final List<Thread> threads = new ArrayList<>();
        private final List<Future<?>> runs = new ArrayList<>();

        void start(ThreadFactory factory, Tally tally, Channel.Side loop) {
            FutureTask<Void> run = new FutureTask<>(() -> {
                try {
                    loop.run(tally);
                } catch (InterruptedException stopped) {
                    Thread.currentThread().interrupt();
                }
                return null;
            });
            Thread thread = factory.newThread(run);
            runs.add(run);
            threads.add(thread);
            thread.start();
        }

        void rethrowFailure() throws InterruptedException, ExecutionException {
            for (Future<?> run : runs) {
                if (run.isDone()) {
                    run.get();
                }
            }
        }

        void join() throws InterruptedException, ExecutionException, TimeoutException {
            for (Future<?> run : runs) {
                run.get(PATIENCE_SECONDS, SECONDS);
            }
        }
    }
}
