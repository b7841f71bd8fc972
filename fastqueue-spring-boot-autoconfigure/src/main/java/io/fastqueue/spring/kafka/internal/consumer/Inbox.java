package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.internal.Consumable;
import io.fastqueue.internal.ConsumerView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The queue of what is fetched and not yet taken, which has the rate limit. The {@link Fetcher} keeps it short, so a push
 * always fits. A purge takes all out and puts some back, so it locks out additions, which would overtake those.
 */
public final class Inbox {

    /** Fetching pauses while this many elements wait. Held ones do not count, or one stuck key would stop all others. */
    private static final int PREFETCH = 8192;

    public final IQueue<FetchedRecord> queue;
    public final ConsumerView view;

    private long purged;
    private volatile boolean paused;

    /** The only fetcher that may add, or null. One that is leaving still polls, but what it gets is dropped. */
    private volatile @Nullable Fetcher supplier;

    public Inbox(String name) {
        queue = QueueBuilder.<FetchedRecord>named(name)
                .capacity(IQueue.MAX_CAPACITY)
                .build();
        view = ConsumerView.of((Consumable) queue);
    }

    void startFetching(Fetcher fetcher) {
        supplier = fetcher;
    }

    /** Drops all that waits, and all that the fetcher adds from now on. */
    synchronized void stopFetching() {
        supplier = null;
        purge(delivery -> true);
    }

    public boolean isFetching() {
        return supplier != null;
    }

    boolean wantsMoreFrom(Fetcher fetcher) {
        return fetcher == supplier && view.elements().available(PREFETCH) < PREFETCH;
    }

    /** Adds deliveries. They are dropped if they come from a former fetcher, or if the queue is closed. */
    public synchronized void add(@Nullable Fetcher fetcher, List<FetchedRecord> deliveries) {
        int added = fetcher == supplier ? queue.tryPushBulk(deliveries) : 0;
        deliveries.subList(added, deliveries.size()).forEach(FetchedRecord::drop);
    }

    /** Adds replays ahead of all but earlier replays. They are dropped if nothing is being fetched. */
    public synchronized void addFirst(List<FetchedRecord> replays) {
        if (!isFetching()) {
            replays.forEach(FetchedRecord::drop);
        } else if (!replays.isEmpty()) {
            List<FetchedRecord> all = takeAll(delivery -> false);
            all.addAll((int) all.stream().takeWhile(FetchedRecord::isReplay).count(), replays);
            add(supplier, all);
        }
    }

    /** Drops some of the deliveries, at no cost in tokens. */
    synchronized void purge(Predicate<FetchedRecord> unwanted) {
        add(supplier, takeAll(unwanted));
    }

    /** Empties the queue, drops some of the deliveries, and returns the others. */
    private List<FetchedRecord> takeAll(Predicate<FetchedRecord> unwanted) {
        @Nullable Object[] all = new Object[queue.size()];
        int count = all.length == 0 ? 0 : view.elements().take(all, null, all.length, false);
        purged += count;
        List<FetchedRecord> kept = new ArrayList<>();
        for (Object item : all) {
            if (item instanceof FetchedRecord delivery && unwanted.test(delivery)) {
                delivery.drop();
            } else if (item instanceof FetchedRecord delivery) {
                kept.add(delivery);
            }
        }
        return kept;
    }

    /** Says whether the fetcher has paused. A pause wakes the workers, so that none lingers for a batch that cannot fill. */
    void setPaused(boolean pause) {
        boolean begins = pause && !paused;
        paused = pause;
        if (begins) {
            view.waiters().wakeAll();
        }
    }

    public boolean isPaused() {
        return paused;
    }

    /** Returns how many elements consumers have taken. */
    public synchronized long delivered() {
        return queue.stats().popped() - purged;
    }
}
