package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Logs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs one seeded life of a queue again and again, and has the next call of its device fail each time. */
@Tag("long")
class FailingCallsTest {
    private static final long SEED = Long.getLong("disk.seed", 24);

    enum Failure {
        ONCE,
        THAT_CALL_FOR_GOOD,
        ALL_CALLS_FOR_GOOD
    }

    @AutoClose
    final Logs logs = new Logs();

    @TempDir
    Path scratch;

    /** What was accepted, and has not been finished. */
    private final Set<String> owed = new HashSet<>();

    private final Set<String> finished = new HashSet<>();
    private int pushed;

    @ParameterizedTest
    @EnumSource
    void everyAcceptedElementIsDeliveredOrReported(Failure failure) throws IOException {
        Set<String> failedCalls = new HashSet<>();
        for (int turn = 0; ; turn++) {
            Path directory = Files.createTempDirectory(scratch, "run");
            Set<String> failed = ConcurrentHashMap.newKeySet();
            Volume volume = new Volume(directory);
            volume.fault = faultAt(turn, failure, failed);
            try {
                long damaged = live(volume, directory);
                // Only a block that stays unreadable on a disk that otherwise works may cost anything.
                assertAllIsThere(directory, damaged, failure == Failure.THAT_CALL_FOR_GOOD && failed.contains("read"));
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Call " + turn + ", " + failed + ": " + e, e);
            }
            if (!failedCalls.addAll(failed) && failed.isEmpty()) {
                break;
            }
        }
        assertThat(failedCalls)
                .containsExactlyInAnyOrder(
                        "allocate",
                        "map",
                        "force",
                        "force names",
                        "force file",
                        "read",
                        "write",
                        "move",
                        "shorten",
                        "delete");
    }

    private static Volume.Fault faultAt(int turn, Failure failure, Set<String> failed) {
        AtomicInteger calls = new AtomicInteger();
        return (call, file, from, to) -> {
            if (calls.getAndIncrement() == turn
                    || (failure == Failure.THAT_CALL_FOR_GOOD && failed.contains(call))
                    || (failure == Failure.ALL_CALLS_FOR_GOOD && !failed.isEmpty())) {
                failed.add(call);
                throw new IOException("Input/output error");
            }
        };
    }

    /** Returns the damage that was reported. */
    private long live(Volume volume, Path directory) {
        owed.clear();
        finished.clear();
        logs.lines().clear();
        Random random = new Random(SEED);
        pushed = 0;
        long damaged = 0;
        for (int start = 0; start < 2; start++) {
            DiskQueue<String> queue = null;
            try {
                queue = volume.open(directory);
                queue.deadLetters().replay();
                for (int step = 0; step < 2; step++) {
                    push(queue, 150 + random.nextInt(100));
                    consume(queue, 100 + random.nextInt(100), random);
                }
            } catch (UncheckedIOException refused) {
                assertThat(refused).hasMessageContaining("Input/output error");
            } finally {
                if (queue != null) {
                    queue.shutdown();
                    damaged += queue.diskStats().damaged();
                }
            }
        }
        return damaged;
    }

    private void push(DiskQueue<String> queue, int count) {
        for (int i = 0; i < count; i++) {
            String text = Disks.text(pushed++);
            if (queue.tryPush(text)) {
                owed.add(text);
            }
        }
        String text = Disks.text(pushed++);
        if (queue.pushDurably(text).handle((none, error) -> error == null).join()) {
            owed.add(text);
        }
    }

    private void consume(DiskQueue<String> queue, int count, Random random) {
        for (int i = 0; i < count; i++) {
            Delivery taken = Disks.take(queue);
            int fate = random.nextInt(150);
            if (taken != null && fate == 0) {
                Disks.fail(taken);
            } else if (taken != null) {
                owed.remove((String) taken.open());
                finished.add((String) taken.open());
                taken.done();
            }
        }
    }

    private void assertAllIsThere(Path directory, long damagedBefore, boolean mayLose) {
        DiskQueue<String> queue = new Volume(directory).open(directory);
        Set<String> found = new HashSet<>(Disks.drain(queue));
        found.addAll(Disks.letters(queue));
        queue.shutdown();
        long damaged = damagedBefore + queue.diskStats().damaged();

        assertThat(found).noneMatch(finished::contains);
        if (mayLose && !found.containsAll(owed)) {
            assertThat(damaged).as("damaged").isPositive();
            assertThat(logs.lines()).anyMatch(line -> line.contains("has lost any elements there"));
        } else {
            assertThat(owed.stream().filter(text -> !found.contains(text))).isEmpty();
            assertThat(mayLose || damaged == 0).as("no false report").isTrue();
        }
    }
}
