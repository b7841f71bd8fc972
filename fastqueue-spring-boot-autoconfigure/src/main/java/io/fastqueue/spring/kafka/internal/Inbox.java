package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.Consumable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The queue of what is fetched and not yet taken, which has the rate limit. The {@link Fetcher} keeps it short, so a push
 * always fits. Its monitor keeps pushes out of a purge, and so the order whole.
 */
final class Inbox {

    final IQueue<Delivery> queue;
    final ConsumerView view;

    private long purged;
    private volatile boolean saturated;

    Inbox(String name) {
        queue = QueueBuilder.<Delivery>named(name).capacity(IQueue.MAX_CAPACITY).build();
        view = ConsumerView.of((Consumable) queue);
    }

    synchronized void add(List<Delivery> deliveries) {
        deliveries
                .subList(queue.tryPushBulk(deliveries), deliveries.size())
                .forEach(Delivery::drop); // once it is closed
    }

    /** Drops some of the deliveries, at no cost in tokens. */
    synchronized void purge(Predicate<Delivery> unwanted) {
        @Nullable Object[] all = new Object[queue.size()];
        int count = all.length == 0 ? 0 : view.elements().take(all, null, all.length, false);
        purged += count;
        List<Delivery> kept = new ArrayList<>();
        for (Object item : all) {
            if (item instanceof Delivery delivery) {
                if (unwanted.test(delivery)) {
                    delivery.drop();
                } else {
                    kept.add(delivery);
                }
            }
        }
        add(kept);
    }

    /** Says whether fetching is paused, so that no worker lingers for a batch that cannot fill. */
    void saturated(boolean paused) {
        if (saturated != paused) {
            saturated = paused;
            if (paused) {
                view.waiters().wakeAll();
            }
        }
    }

    boolean isSaturated() {
        return saturated;
    }

    /** Returns how many elements consumers have taken. */
    synchronized long delivered() {
        return queue.stats().popped() - purged;
    }
}
