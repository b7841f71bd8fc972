package io.fastqueue.disk;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.disk.internal.QuickDevice;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** Programs for a JVM of their own. The arguments are the program and the directory. */
enum HardLife {
    /** One element kills the process in a batch handler. */
    DEADLY_HANDLER,

    /** One element kills the process as it is decoded. */
    DEADLY_CODEC,

    /** A backlog of several heaps waits behind one key. */
    STUCK_KEY;

    static final int DEADLY = 70;
    static final int KILLED = 99;
    private static final Duration PATIENCE = Duration.ofSeconds(50);

    public static void main(String[] arguments) throws InterruptedException {
        HardLife program = valueOf(arguments[0]);
        Path directory = Path.of(arguments[1]);
        if (program == STUCK_KEY) {
            waitBehindAKey(directory);
        } else {
            consume(directory, program == DEADLY_CODEC);
        }
    }

    private static void dieIf(boolean dies) {
        if (dies) {
            Runtime.getRuntime().halt(KILLED);
        }
    }

    private static void consume(Path directory, boolean deadlyCodec) throws InterruptedException {
        Codec<Integer> codec = new DiskFixture.Numbers() {
            @Override
            public Integer decode(byte[] bytes) {
                int number = super.decode(bytes);
                dieIf(deadlyCodec && number == DEADLY);
                return number;
            }
        };
        DiskQueue<Integer> queue =
                LogQueue.open(QueueBuilder.named("orders"), directory, codec, null, new QuickDevice());
        Listener<Integer> listener = Listener.on(queue).handleBatches(batch -> {
            dieIf(batch.contains(DEADLY));
            batch.forEach(System.out::println);
        });
        listener.start();
        finish(listener, queue);
    }

    private static void waitBehindAKey(Path directory) throws InterruptedException {
        int count = 12_000;
        QuickDevice device = new QuickDevice();
        device.maxFileBytes = 1L << 30;
        DiskQueue<byte[]> queue = LogQueue.open(QueueBuilder.named("large"), directory, Codec.ofBytes(), null, device);
        for (int i = 0; i < count; i++) {
            queue.push(new byte[4096]);
        }
        AtomicInteger handled = new AtomicInteger();
        Duration pause = Duration.ofMillis(300); // in which the other worker reads ahead as far as it may
        Listener<byte[]> listener = Listener.on(queue)
                .workers(2)
                .key(bytes -> 0)
                .retry(new Retry(2, pause, pause))
                .handle(bytes -> {
                    if (handled.get() == 0 && Retry.currentAttempt() == 1) {
                        throw new IOException("down");
                    }
                    handled.incrementAndGet();
                });
        listener.start();
        finish(listener, queue);
        System.out.println(handled.get() == count ? "all handled" : "handled " + handled);
    }

    private static void finish(Listener<?> listener, DiskQueue<?> queue) throws InterruptedException {
        if (!listener.awaitIdle(PATIENCE)) {
            Runtime.getRuntime().halt(1);
        }
        listener.stop(PATIENCE);
        queue.shutdown();
    }
}
