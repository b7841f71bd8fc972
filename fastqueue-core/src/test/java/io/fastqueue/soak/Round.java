package io.fastqueue.soak;

import static io.fastqueue.soak.Dice.oneIn;
import static io.fastqueue.soak.Dice.pick;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Some milliseconds of traffic through a rig. It begins with disturbances. Then either the queue closes in full flow, or
 * the traffic runs on and drains undisturbed: most disturbances wake every thread, and would hide a lost wake-up.
 */
final class Round {

    private static final int MAX_DISTURBANCES = 24;
    private static final long CALM_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Rig rig;
    private final IQueue<Item> queue;
    private final Consumers consumers;
    private final int number;
    private final SplittableRandom random;
    private final Threads threads;

    Round(Rig rig, int number, SplittableRandom random, Threads threads) {
        this.rig = rig;
        this.queue = rig.queue;
        this.consumers = rig.consumers;
        this.number = number;
        this.random = random;
        this.threads = threads;
    }

    Ledger.Totals play() throws InterruptedException {
        QueueStats before = queue.stats();
        long lostBefore = consumers.lost();
        int count = random.nextInt(1, Ledger.MAX_PRODUCERS + 1);
        Ledger ledger = new Ledger(consumers.appetite(), count, threads::fail);
        List<Producer> producers = IntStream.range(0, count)
                .mapToObj(index -> new Producer(index, ledger.quota, queue, random.split()))
                .toList();
        consumers.start(ledger, number, random);
        producers.forEach(producer -> threads.newProducer(producer).start());

        for (int left = random.nextInt(MAX_DISTURBANCES); left > 0; left--) {
            LockSupport.parkNanos(Dice.tiny(random).toNanos());
            disturb();
        }
        if (!rig.resident && oneIn(3, random)) {
            queue.close();
            threads.joinProducers();
            consumers.abort(random);
        } else {
            runOn();
            producers.forEach(producer -> producer.ending = true);
            while (threads.isProducing()) {
                tend();
            }
            threads.joinProducers();
            consumers.finish();
        }

        consumers.release();
        QueueStats after = queue.stats();
        Ledger.Totals totals = ledger.balance(
                producers.stream().mapToInt(producer -> producer.accepted).toArray(),
                after.evicted() - before.evicted() + consumers.lost() - lostBefore);
        assertThat(after.size()).as("size").isZero();
        assertThat(after.bytesUsed()).as("bytes used").isZero();
        assertThat(after.popped() + after.evicted()).as("popped and evicted").isEqualTo(after.pushed());
        assertThat(after.heldAge()).as("held age").isZero();
        assertThat(after.pushed() - before.pushed()).as("pushed").isEqualTo(totals.accepted());
        assertThat(after.rejected() - before.rejected())
                .as("rejected")
                .isEqualTo(producers.stream().mapToLong(each -> each.refused).sum());
        return totals;
    }

    private void disturb() throws InterruptedException {
        switch (random.nextInt(8)) {
            case 0 -> queue.setRateLimit(pick(random, 0, 0, 1, 100_000, 5_000_000), pick(random, 0, 1, 100));
            case 1 -> queue.setByteLimit(pick(random, 0, 0, 10, 1000, 100_000), Item::size);
            case 2, 3 -> threads.interruptOne(random);
            default -> consumers.disturb(random);
        }
        assertThat(queue.size()).as("size").isBetween(0, queue.capacity());
        assertThat(queue.bytesUsed()).as("bytes used").isNotNegative();
    }

    /** Lets the traffic flow for a while, under limits that it can meet. */
    private void runOn() {
        queue.setRateLimit(oneIn(5, random) ? 5_000_000 : 0, 1000);
        queue.setByteLimit(oneIn(5, random) ? pick(random, 4000, 50_000) : 0, Item::size);
        consumers.calm();
        for (long start = System.nanoTime(); threads.isProducing() && System.nanoTime() - start < CALM_NANOS; ) {
            tend();
        }
    }

    private void tend() {
        consumers.unblock();
        LockSupport.parkNanos(1_000_000);
    }

    @Override
    public String toString() {
        return "round " + number + ": " + rig;
    }
}
