package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.NotDurableException;
import io.fastqueue.QueueBuilder;
import io.fastqueue.Refusal;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Logs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A full disk, and settings that change under a backlog. */
class SpaceTest {
    @AutoClose
    final Calls calls = new Calls();

    private final Logs logs = new Logs();
    private volatile boolean full;

    private final SmallDevice device = new SmallDevice(1024) {
        @Override
        void allocate(Path file, int length, boolean bulk) throws IOException {
            super.allocate(file, length / 2, bulk);
            if (full) {
                throw new IOException("No space left on device");
            }
            super.allocate(file, length, bulk);
        }
    };

    @TempDir
    Path directory;

    private DiskQueue<String> queue;

    @AfterEach
    void shutDown() {
        queue.shutdown();
        logs.close();
    }

    /** Returns how many elements were accepted. */
    private int fillTheDisk() {
        queue = device.open(directory);
        int count = queue.tryPushBulk(Disks.texts(0, 30));
        full = true;
        while (queue.tryPush(Disks.text(count))) {
            count++;
        }
        return count;
    }

    @Test
    void aFullDiskRefusesPushesWithTheCauseUntilThereIsRoom() throws Exception {
        int count = fillTheDisk();

        assertThat(queue.tryPushBulk(List.of("a", "b"))).isZero();
        assertThatThrownBy(queue.pushDurably("c")::join)
                .cause()
                .isInstanceOf(NotDurableException.class)
                .hasMessageContaining("No space left on device");
        assertThat(queue.stats().rejected(Refusal.STORAGE)).isEqualTo(4);
        assertThat(queue.diskStats().trouble()).contains("No space left on device");
        eventually().until(() -> logs.lines().toString().contains("No space left on device"));
        Call<Boolean> waiting = calls.start(() -> queue.waitPush(Disks.text(count), Call.FOREVER))
                .awaitParked();

        full = false;

        assertThat(waiting.result()).isTrue();
        assertThat(queue.diskStats().trouble()).isNull();
        queue.shutdown();
        queue = device.open(directory);
        assertThat(Disks.drain(queue)).isEqualTo(Disks.texts(0, count + 1));
        assertThat(queue.diskStats().damaged()).isZero();
    }

    @Test
    void onAFullDiskTheQueueGoesOnInTheFilesThatItHas() throws Exception {
        int count = fillTheDisk();
        Call<Integer> producer = calls.start(() -> queue.waitPushBulk(Disks.texts(count, 2000), Call.FOREVER));

        for (int i = 0; i < 2000; i++) {
            assertThat(queue.waitPop(Call.FOREVER)).isEqualTo(Disks.text(i));
        }
        assertThat(producer.result()).isEqualTo(2000 - count);
    }

    @Test
    void aQueueOpensOnAFullDiskAndLosesNoDeadLetterThere() {
        int count = fillTheDisk();
        Disks.fail(Disks.take(queue));
        queue.shutdown();

        queue = device.open(directory);

        assertThat(Disks.letters(queue)).containsExactly(Disks.text(0));
        assertThat(Disks.drain(queue)).isEqualTo(Disks.texts(1, count));
    }

    @Test
    void aLogAppenderMayPushToTheQueueThatReportsAFullDisk() {
        logs.afterEachLine(() -> queue.tryPush("logged"));

        fillTheDisk();

        eventually().until(() -> queue.stats().rejected(Refusal.STORAGE) == 2);
    }

    @Test
    void aSegmentThatWasFinishedBeforeItsConsumerStoppedIsDeleted() throws Exception {
        queue = device.open(directory);
        Listener<String> listener = Listener.on(queue).handle(text -> {});
        listener.start();
        queue.push("a");
        assertThat(listener.awaitIdle(Duration.ofSeconds(30))).isTrue();
        listener.detach(Duration.ofSeconds(30));

        queue.shutdown();

        assertThat(Disks.read(directory)).isEmpty();
    }

    @Test
    void allOfABacklogIsDeliveredAfterItsLimitsAndSegmentsHaveChanged() {
        queue = device.open(directory);
        queue.tryPushBulk(Disks.texts(0, 200));
        queue.shutdown();
        queue = new SmallDevice(8192)
                .open(QueueBuilder.<String>named(SmallDevice.QUEUE).maxBytes(1 << 20), directory);
        queue.tryPushBulk(Disks.texts(200, 9000));
        queue.shutdown();

        queue = new SmallDevice(256)
                .open(
                        QueueBuilder.<String>named(SmallDevice.QUEUE)
                                .capacity(8192)
                                .maxBytes(500),
                        directory);

        assertThat(queue.tryPush("refused")).isFalse();
        List<String> found = new ArrayList<>(Disks.drain(queue));
        assertThat(queue.bytesUsed()).isZero();
        assertThat(queue.tryPush(Disks.text(9000))).isTrue();
        found.add(queue.tryPop());
        assertThat(found).isEqualTo(Disks.texts(0, 9001));
    }
}
