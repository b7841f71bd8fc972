package io.fastqueue.disk;

import static io.fastqueue.testing.Call.eventually;

import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.worker.Listener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Elements in whose calls processes have died. All queues of a process call one of those at a time. */
class SuspectsTest extends DiskFixture {

    @TempDir
    Path copies;

    @Test
    void aSuspectOfABlockedListenerHoldsUpNoneOfAnotherQueue() throws Exception {
        push(0, 2);
        crashInACall("first");
        crashInACall("second");
        DiskQueue<Integer> other =
                LogQueue.open(QueueBuilder.named("orders"), copyFiles("other"), codec, contexts, device);
        Listener<Integer> healthy = Listener.on(other).handle(handled::add);
        try {
            listenToBatches(options -> options.concurrency(1).deadLetterCapacity(1), batch -> failIf(true));
            awaitBlocked();
            eventually().until(() -> queue.deadLetters().list().size() == 1);
            healthy.start();

            awaitHandled(2);
        } finally {
            healthy.stop(Duration.ZERO);
            other.shutdown();
        }
    }

    /** Goes on with the files as they are during a call for all elements, which is what a crash leaves. */
    private void crashInACall(String name) throws Exception {
        CountDownLatch called = new CountDownLatch(1);
        CountDownLatch copied = new CountDownLatch(1);
        listenToBatches(options -> options.concurrency(1), batch -> {
            called.countDown();
            copied.await();
        });
        called.await();
        directory = copyFiles(name);
        copied.countDown();
        restart();
        handled.clear();
    }

    private Path copyFiles(String name) throws IOException {
        Path copy = copies.resolve(name);
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.toList()) {
                if (!file.getFileName().toString().startsWith("lock")) {
                    Files.copy(file, copy.resolve(directory.relativize(file)));
                }
            }
        }
        return copy;
    }
}
