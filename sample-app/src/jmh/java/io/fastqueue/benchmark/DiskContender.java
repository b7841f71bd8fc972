package io.fastqueue.benchmark;

import com.squareup.tape2.QueueFile;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Listener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.wire.DocumentContext;

/** The ways to pass byte arrays from one thread to another through files. */
public enum DiskContender {
    LISTENER("Listener on disk"),
    BATCH_LISTENER("Listener on disk, batch"),
    KEYED_LISTENER("Listener on disk, keyed"),
    DURABLE("pushDurably, 256 in flight"),
    CHRONICLE("Chronicle Queue"),
    TAPE("Tape");

    private static final int IN_FLIGHT = 256;

    private final String label;

    DiskContender(String label) {
        this.label = label;
    }

    /**
     * A producer, and a consumer that is yet to start.
     *
     * @param consumer starts it, and returns what ends it
     */
    record Sides(Channel.Side producer, Supplier<Runnable> consumer, Runnable close) {
        Channel start() {
            Runnable end = consumer.get();
            return new Channel(producer).closedBy(() -> {
                end.run();
                close.run();
            });
        }
    }

    Sides open(int capacity, int length, Tallies tallies) throws IOException {
        Scratch folder = Scratch.create();
        Sides sides = switch (this) {
            case LISTENER, BATCH_LISTENER, KEYED_LISTENER, DURABLE -> ours(folder.diskQueue(capacity), length, tallies);
            case CHRONICLE -> chronicle(folder, length, tallies.add());
            case TAPE -> tape(folder, length, tallies.add());
        };
        return new Sides(sides.producer, sides.consumer, () -> {
            sides.close.run();
            folder.delete();
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a failure keeps its permit, and so stalls the run
    private Sides ours(DiskQueue<byte[]> queue, int length, Tallies tallies) {
        Tally reader = tallies.add();
        Listener<byte[]> listener = switch (this) {
            case LISTENER -> Listener.on(queue).handle(element -> Scratch.consume(reader, element));
            case KEYED_LISTENER ->
                Listener.on(queue)
                        .concurrency(3)
                        .key(element -> SchedulerBenchmark.key(Scratch.numberOf(element)))
                        .handle(element -> Scratch.consume(tallies.own(), element));
            default ->
                Listener.on(queue).handleBatches(batch -> batch.forEach(element -> Scratch.consume(reader, element)));
        };
        Semaphore inFlight = new Semaphore(IN_FLIGHT);
        Channel.Side producer = this == DURABLE
                ? tally -> {
                    inFlight.acquire();
                    queue.pushDurably(Scratch.produce(tally, length)).thenRun(inFlight::release);
                }
                : tally -> {
                    for (int i = 0; i < Load.RUN; i++) {
                        queue.push(Scratch.produce(tally, length));
                    }
                };
        return new Sides(
                producer,
                () -> {
                    listener.start();
                    return () -> listener.stop(Duration.ofSeconds(10));
                },
                queue::shutdown);
    }

    /** The tailer has no name, which spares it storing its place. Chronicle Queue never syncs. */
    private static Sides chronicle(Scratch folder, int length, Tally reader) {
        ChronicleQueue queue = ChronicleQueue.single(folder.path().toString());
        ThreadLocal<ExcerptAppender> appenders = ThreadLocal.withInitial(queue::createAppender);
        Channel.Side producer = tally -> {
            ExcerptAppender appender = appenders.get();
            for (int i = 0; i < Load.RUN; i++) {
                try (DocumentContext document = appender.writingDocument()) {
                    document.wire().bytes().write(Scratch.produce(tally, length));
                }
            }
        };
        Callable<Void> consumer = () -> {
            try (ExcerptTailer tailer = queue.createTailer()) {
                while (!Thread.interrupted()) {
                    byte[] element = null;
                    try (DocumentContext document = tailer.readingDocument()) {
                        if (document.isPresent()) {
                            element = new byte[length];
                            document.wire().bytes().read(element);
                        }
                    }
                    if (element == null) {
                        LockSupport.parkNanos(1_000_000); // a tailer on the appender's heels slows it several-fold
                    } else {
                        Scratch.consume(reader, element);
                    }
                }
            }
            return null;
        };
        return new Sides(producer, () -> onThread(consumer), queue::close);
    }

    /** Tape syncs each call and is not thread-safe. The consumer removes many elements at once, and none is zeroed. */
    private static Sides tape(Scratch folder, int length, Tally reader) throws IOException {
        QueueFile file = new QueueFile.Builder(folder.path().resolve("tape").toFile())
                .zero(false)
                .build();
        Lock lock = new ReentrantLock(true);
        Channel.Side producer = tally -> {
            lock.lock();
            try {
                file.add(Scratch.produce(tally, length));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                lock.unlock();
            }
        };
        Callable<Void> consumer = () -> {
            try (file) {
                while (true) {
                    Thread.sleep(10);
                    lock.lock();
                    try {
                        file.forEach(element -> Scratch.consume(reader, element));
                        file.remove(file.size());
                    } finally {
                        lock.unlock();
                    }
                }
            }
        };
        return new Sides(producer, () -> onThread(consumer), () -> {});
    }

    /** Runs a loop until it is interrupted. One that fails leaves elements undelivered, which fails the run. */
    private static Runnable onThread(Callable<Void> loop) {
        Thread thread = Traffic.DAEMONS.newThread(new FutureTask<>(loop));
        thread.start();
        return () -> {
            thread.interrupt();
            try {
                thread.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        };
    }

    @Override
    public String toString() {
        return label;
    }
}
