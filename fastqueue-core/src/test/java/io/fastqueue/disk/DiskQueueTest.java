package io.fastqueue.disk;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.RecordedException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskQueueTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @TempDir
    Path directory;

    private DiskQueue<String> queue;

    private DiskQueue<String> reopen() {
        shutDown();
        queue = DiskQueue.open(QueueBuilder.<String>named("hooks").capacity(1 << 20), directory, Codec.ofString());
        return queue;
    }

    @AfterEach
    void shutDown() {
        if (queue != null) {
            queue.shutdown();
        }
    }

    private static List<String> texts(int from, int to) {
        return IntStream.range(from, to).mapToObj(i -> "element " + i).toList();
    }

    @Test
    void aRestartLeavesTheBacklogAndRepeatsNothing() throws Exception {
        reopen().tryPushBulk(texts(0, 300_000));
        queue.pushDurably("last").get();
        assertThat(reopen().tryPopBulk(100_000)).isEqualTo(texts(0, 100_000));

        assertThat(reopen().size()).isEqualTo(200_001);
        assertThat(queue.tryPopBulk(200_000)).isEqualTo(texts(100_000, 300_000));
        assertThat(queue.tryPop()).isEqualTo("last");
        assertThat(reopen().diskStats().fileBytes()).isZero();
    }

    @Test
    void deadLettersAreListedAndReplayedAfterARestartOnTheLineThatFailed() throws Exception {
        List<String> archived = new CopyOnWriteArrayList<>();
        List<String> sent = new CopyOnWriteArrayList<>();
        AtomicBoolean broken = new AtomicBoolean(true);
        Supplier<Pipeline> start = () -> {
            Pipeline pipeline = Pipeline.from("hooks", reopen())
                    .branch(side -> side.sink("archive", archived::add))
                    .sink("send", text -> {
                        if (broken.get() && text.endsWith("1")) {
                            throw new IOException("down");
                        }
                        sent.add(text);
                    });
            pipeline.start();
            return pipeline;
        };
        Pipeline first = start.get();
        queue.tryPushBulk(texts(0, 3));
        assertThat(first.awaitIdle(PATIENCE)).isTrue();
        assertThat(first.stop(PATIENCE)).isEmpty();

        broken.set(false);
        Pipeline second = start.get();
        assertThat(second.deadLetters().list()).singleElement().satisfies(letter -> {
            assertThat(letter.element()).isEqualTo("element 1");
            assertThat(letter.stage()).isEqualTo("send");
            assertThat(RecordedException.classNameOf(letter.error())).isEqualTo("java.io.IOException");
        });
        assertThat(second.deadLetters().replay()).isOne();
        assertThat(second.awaitIdle(PATIENCE)).isTrue();
        second.stop(PATIENCE);

        assertThat(archived).isEqualTo(texts(0, 3));
        assertThat(sent).containsExactly("element 0", "element 2", "element 1");
        assertThat(reopen().deadLetters().size()).isZero();
    }
}
