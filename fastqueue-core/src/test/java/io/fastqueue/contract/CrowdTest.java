package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.StdQueue;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** So many threads are slow to start, so one crowd meets both implementations and both sides of a queue. */
@Timeout(300)
@Tag("long")
class CrowdTest {

    private static final int THREADS = 10_000;

    @AutoClose
    private final Calls calls = new Calls(body -> new Thread(null, body, "crowd", 128 << 10));

    @Test
    void tenThousandWaitingThreadsAreEachServedOnce() throws Exception {
        IQueue<Integer> empty = new CQueue<>(THREADS);
        IQueue<Integer> full = QueueContract.fill(new StdQueue<>(THREADS), THREADS);
        List<Integer> elements = QueueContract.range(0, THREADS);
        List<Call<Boolean>> crowd = calls.start(THREADS, i -> () -> full.waitPush(empty.waitPop(FOREVER), FOREVER));
        awaitParked(crowd);

        empty.tryPushBulk(elements);
        eventually().until(empty::isEmpty);
        awaitParked(crowd);
        assertThat(full.tryPopBulk(THREADS)).isEqualTo(elements);

        assertThat(Calls.results(crowd)).containsOnly(true);
        assertThat(full.tryPopBulk(THREADS).stream().sorted()).isEqualTo(elements);
    }

    private static void awaitParked(List<Call<Boolean>> crowd) {
        eventually().until(() -> crowd.stream().allMatch(call -> LockSupport.getBlocker(call.thread()) != null));
    }
}
