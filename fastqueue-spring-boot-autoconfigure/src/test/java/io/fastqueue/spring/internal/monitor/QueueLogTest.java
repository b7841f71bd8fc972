package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class QueueLogTest {

    private static final String SUBJECT = "Queue 'q' ";

    private final QueueHistory history = new QueueHistory(0, nanos -> {});
    private IQueue<String> queue =
            QueueBuilder.<String>named("q").capacity(10_000).build();
    private QueueWatch watch;
    private long second;

    private void during(int seconds, Runnable each) {
        watch = watch != null ? watch : new QueueWatch("q", "q.", queue, () -> ConsumerSnapshot.NONE, history);
        for (int i = 0; i < seconds; i++) {
            each.run();
            watch.read(SECONDS.toNanos(second++), queue.stats());
        }
    }

    private void holdAt(int size, int seconds) {
        queue.tryPopBulk(queue.size());
        queue.tryPushBulk(Collections.nCopies(size, "x"));
        during(seconds, () -> {});
    }

    private void overflow() {
        queue.tryPushBulk(Collections.nCopies(15_000, "x"));
        queue.tryPopBulk(10_000);
    }

    private static List<String> lines(CapturedOutput output) {
        return output.getOut()
                .lines()
                .filter(line -> line.contains(SUBJECT))
                .map(line -> line.split(SUBJECT, -1)[1])
                .toList();
    }

    @Test
    void aFloodOfRefusalsIsOneWarningThenTotalsThenARecovery(CapturedOutput output) {
        during(70, this::overflow);
        during(31, () -> {});
        during(1, this::overflow);

        String first =
                "refused 5000 element(s) (full). It has no listener or pipeline. Consume faster, or raise q.capacity.";
        assertThat(lines(output))
                .containsExactly(
                        first,
                        "refused 305000 element(s) (full) in the last 60 s, and the trouble continues.",
                        "has recovered. It refused 350000 element(s) (full) in 70 s, and none in the last 30 s.",
                        first);
    }

    @Test
    void refusalsThatComeAndGoAreOneEpisodeWhoseTotalIsLoggedAtTheStop(CapturedOutput output) {
        for (int burst = 0; burst < 3; burst++) {
            during(1, this::overflow);
            during(20, () -> {});
        }
        watch.logFinalLosses(SECONDS.toNanos(second));
        watch.logFinalLosses(SECONDS.toNanos(second));

        assertThat(lines(output))
                .hasSize(2)
                .endsWith("refused 15000 element(s) (full) before the application stopped.");
    }

    @Test
    void eachCauseNamesItsOwnRemedy(CapturedOutput output) {
        queue = QueueBuilder.<String>named("q")
                .maxBytes(4)
                .rate(5)
                .overflow(Overflow.DROP_OLDEST)
                .build();
        during(1, () -> {
            List.of("abc", "def", "too large").forEach(queue::push);
            queue.tryPush("ghi");
            queue.close();
            queue.push("j");
        });

        assertThat(lines(output))
                .containsExactly(
                        "refused 1 element(s) (bytes). It has no listener or pipeline. Consume faster, or raise q.rate or q.max-bytes.",
                        "refused 1 element(s) (oversized). Push smaller elements, or raise q.max-bytes.",
                        "refused 1 element(s) (closed). Stop the producers before the queue closes.",
                        "evicted 1 element(s) (drop-oldest). It has no listener or pipeline. Consume faster, or raise q.rate or q.max-bytes.");
    }

    @Test
    void aHighLevelMustLastToBeginAndFallWellBelowToEnd(CapturedOutput output) {
        holdAt(9000, 5);
        holdAt(7900, 100);
        assertThat(lines(output)).isEmpty();

        holdAt(8000, 10);
        holdAt(100, 3);
        holdAt(6000, 60);
        holdAt(4900, 100);

        assertThat(lines(output))
                .containsExactly(
                        "is 80% full: 8000 of 10000 slots. It has no listener or pipeline. Consume faster, or raise q.capacity.",
                        "is 60% full: 6000 of 10000 slots. It has no listener or pipeline. This has gone on for 65 s.",
                        "has recovered. It was short of slots for 73 s.");
    }

    @Test
    void theByteBudgetHasAHighLevelToo(CapturedOutput output) {
        queue = QueueBuilder.<String>named("q").maxBytes(100).build();
        holdAt(90, 6);

        assertThat(lines(output))
                .singleElement()
                .asString()
                .startsWith("is 90% full: 90 of 100 bytes.")
                .endsWith("q.max-bytes.");
    }
}
