package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An interrupt closes any {@code FileChannel} that its thread is using. */
class InterruptTest {
    @AutoClose
    final Calls calls = new Calls();

    @TempDir
    Path directory;

    @Test
    void anInterruptedThreadCanOpenPushPopAndShutDownAndKeepsItsFlag() {
        Thread.currentThread().interrupt();
        DiskQueue<String> queue = DiskQueue.open(QueueBuilder.named("q"), directory, Codec.ofString());
        queue.pushDurably("a").join();
        queue.shutdown();
        queue = DiskQueue.open(QueueBuilder.named("q"), directory, Codec.ofString());
        queue.push("b");
        List<String> found = Disks.drain(queue);
        queue.shutdown();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(found).containsExactly("a", "b");
    }

    @Test
    void interruptsInsidePushesRefuseNothing() throws Exception {
        DiskQueue<String> queue = new SmallDevice(1024).open(directory);
        List<String> texts = Disks.texts(0, 1000);
        Call<Boolean> producer = calls.start(() -> texts.stream().allMatch(queue::push));
        while (!producer.isDone()) {
            producer.interrupt();
            Call.giveWay();
        }

        assertThat(producer.result()).isTrue();
        assertThat(Disks.drain(queue)).isEqualTo(texts);
        queue.shutdown();
    }
}
