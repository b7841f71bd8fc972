package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.worker.internal.stats.Tally;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class WaitWeightsTest {

    private final IQueue<String> queue = QueueBuilder.<String>named("q").build();
    private final List<Tally.Sample> samples = new ArrayList<>();

    private void look(QueueHistory history, int pushes, int pops, long millis) {
        queue.tryPushBulk(Collections.nCopies(pushes, "x"));
        queue.tryPopBulk(pops);
        history.mark(MILLISECONDS.toNanos(millis), queue.stats());
    }

    private static Tally.Sample sample(long millis, long elements) {
        return new Tally.Sample(MILLISECONDS.toNanos(millis), elements);
    }

    @Test
    void aSampleCountsForTheElementsThatLeftSinceTheLast() {
        QueueHistory history = new QueueHistory(0, samples::add);

        look(history, 5000, 5000, 0);
        look(history, 30, 1, 100);
        look(history, 7, 9, 200);
        look(history, 0, 27, 300);

        assertThat(samples).containsExactly(sample(0, 5000), sample(50, 10), sample(150, 20), sample(50, 7));
    }

    @Test
    void theBacklogOfAnEarlierRunIsNotCounted() {
        QueueHistory history = new QueueHistory(100, samples::add);

        look(history, 103, 50, 0);
        look(history, 0, 53, 100);

        assertThat(samples).containsExactly(sample(50, 3));
    }
}
