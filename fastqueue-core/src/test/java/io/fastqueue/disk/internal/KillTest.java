package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Kills a process that pushes, handles, fails and replays. */
class KillTest {
    @TempDir
    Path scratch;

    /** What has happened to each element, in a mapped file, which outlives the process. */
    private record Ledger(ByteBuffer bytes) {
        static final int ELEMENTS = 64 << 20;
        static final int ACCEPTED = 1;
        static final int FAILED = 2;
        static final int HANDLED = 3;
        static final int NEXT = 0;
        static final int STARTS = 1;

        private static final VarHandle INT =
                MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

        Ledger(Path file) throws IOException {
            this(Device.REAL.map(file, 8 + 4 * ELEMENTS));
        }

        int add(int counter, int amount) {
            return (int) INT.getAndAdd(bytes, 4 * counter, amount);
        }

        void mark(int element, int event) {
            bytes.put(8 + 4 * element + event, (byte) 1);
        }

        boolean has(int element, int event) {
            return bytes.get(8 + 4 * element + event) != 0;
        }

        /** One element in 500 fails the first time. */
        void handle(String text) throws IOException {
            int element = Integer.parseInt(text.substring(0, 8));
            if (!text.equals(Disks.text(element))) {
                Runtime.getRuntime().halt(3);
            }
            if (element % 500 == 0 && !has(element, FAILED)) {
                mark(element, FAILED);
                throw new IOException("down");
            }
            mark(element, HANDLED);
        }
    }

    static final class Victim {
        private Victim() {}

        /** With a third argument, it pushes nothing and ends when all is handled. */
        public static void main(String[] arguments) throws Exception {
            Ledger ledger = new Ledger(Path.of(arguments[1]));
            QueueBuilder<String> settings =
                    QueueBuilder.<String>named("q").capacity(20_000).overflow(Overflow.BLOCK);
            ledger.add(Ledger.STARTS, 1);
            DiskQueue<String> queue = new SmallDevice(64 << 10).open(settings, Path.of(arguments[0]));
            Listener<String> listener =
                    Listener.on(queue).concurrency(3).retry(Retry.NONE).handle(ledger::handle);
            listener.start();
            if (arguments.length > 2) {
                while (!listener.awaitIdle(Duration.ofSeconds(1))
                        || queue.deadLetters().size() + queue.size() > 0) {
                    queue.deadLetters().replay();
                }
                listener.stop(Duration.ofSeconds(30));
                queue.shutdown();
                return;
            }
            new Thread(() -> produce(queue, ledger)).start();
            new Thread(() -> produce(queue, ledger)).start();
            ProcessHandle parent = ProcessHandle.current().parent().orElseThrow();
            for (Random random = new Random(); parent.isAlive(); Thread.sleep(random.nextInt(800))) {
                queue.deadLetters().replay();
            }
            Runtime.getRuntime().halt(1);
        }

        private static void produce(DiskQueue<String> queue, Ledger ledger) {
            for (int next = ledger.add(Ledger.NEXT, 1); next < Ledger.ELEMENTS; next = ledger.add(Ledger.NEXT, 1)) {
                if (next % 5000 == 1) {
                    queue.pushDurably(Disks.text(next)).join();
                    ledger.mark(next, Ledger.ACCEPTED);
                } else if (queue.push(Disks.text(next))) {
                    ledger.mark(next, Ledger.ACCEPTED);
                }
            }
        }
    }

    @Test
    void afterAFewKillsEveryAcceptedElementIsHandled() throws Exception {
        killAndCheck(4);
    }

    @Test
    @Tag("long")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void afterAHundredKillsEveryAcceptedElementIsHandled() throws Exception {
        killAndCheck(100);
    }

    /** Of four processes, one is killed in or near its recovery, and one may live to copy its dead letters. */
    private void killAndCheck(int kills) throws Exception {
        Path directory = scratch.resolve("queues");
        Path file = Files.createFile(scratch.resolve("ledger"));
        Path output = scratch.resolve("output");
        Ledger ledger = new Ledger(file);
        Random random = new Random(kills);
        for (int kill = 1; kill <= kills; kill++) {
            int starts = kill;
            int pushes = ledger.add(Ledger.NEXT, 0) + (kill % 4 == 3 ? 0 : random.nextInt(100_000));
            Process victim = Disks.start(output, "128m", Victim.class, directory, file);
            try {
                eventually()
                        .until(() -> !victim.isAlive()
                                || (ledger.add(Ledger.STARTS, 0) == starts && ledger.add(Ledger.NEXT, 0) >= pushes));
                LockSupport.parkNanos(random.nextInt(kill % 4 == 0 ? 1_000_000_000 : 100_000_000));
                assertThat(victim.isAlive()).as(Files.readString(output)).isTrue();
            } finally {
                victim.destroyForcibly().waitFor();
            }
            assertThat(Files.readString(output)).doesNotContain("SEVERE", "Exception in thread");
        }
        Disks.run(scratch, "128m", Victim.class, directory, file, "drain");

        int[] accepted = IntStream.range(0, Math.min(ledger.add(Ledger.NEXT, 0), Ledger.ELEMENTS))
                .filter(element -> ledger.has(element, Ledger.ACCEPTED))
                .toArray();
        assertThat(accepted.length).isPositive();
        assertThat(IntStream.of(accepted)
                        .filter(element -> !ledger.has(element, Ledger.HANDLED))
                        .limit(20))
                .as("lost")
                .isEmpty();
        assertThat(directory.resolve("q/damaged")).doesNotExist();
        assertThat(Disks.read(directory)).isEmpty();
        System.out.println(accepted.length + " elements came through " + kills + " kills");
    }
}
