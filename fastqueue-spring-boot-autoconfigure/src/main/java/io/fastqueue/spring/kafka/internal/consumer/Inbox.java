package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.spring.kafka.internal.health.Backlog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The records that are fetched and not yet taken. Pops and workers read from this queue, and it has the rate limit. The
 * {@link Fetcher} keeps it short, so an addition always fits.
 *
 * <p>To drop some records, or to let replays {@linkplain ReplayTurns take turns} with live ones, all are taken out and put back. The monitor keeps additions out meanwhile,
 * since they would overtake those records.
 */
public final class Inbox {

    /** Fetching pauses while this many elements wait. Held ones do not count, or one stuck key would stop all others. */
    private static final int PREFETCH = 8192;

    public final IQueue<FetchedRecord> queue;
    private final Backend backend;

    private final Map<Integer, OffsetTracker> trackers = new ConcurrentHashMap<>();

    /** How many records were taken out by this class, and not by a consumer. */
    private long purged;

    /** How many replays waited when records were last added. They take no part of the {@link #PREFETCH}. */
    private volatile int replays;

    private final BooleanSupplier hasKey;

    private volatile boolean hasFetched;
    private volatile boolean paused;
    private volatile boolean saturated;

    private volatile boolean fetching;

    /** {@code hasKey} says whether records with equal keys have to stay in order. */
    public Inbox(String name, BooleanSupplier hasKey) {
        this.hasKey = hasKey;
        queue = QueueBuilder.<FetchedRecord>named(name)
                .capacity(IQueue.MAX_CAPACITY)
                .build();
        backend = BackedQueue.backendOf((BackedQueue) queue);
    }

    void startFetching() {
        fetching = true;
        hasFetched = true;
    }

    /** Notes that this instance consumes a partition, until its tracker is revoked. */
    void assigned(int partition, OffsetTracker tracker) {
        trackers.put(partition, tracker);
    }

    /** Returns a partition's tracker, or null unless this instance consumes the partition. */
    public @Nullable OffsetTracker trackerOf(int partition) {
        OffsetTracker tracker = trackers.get(partition);
        return tracker != null && tracker.isOwned() ? tracker : null;
    }

    /**
     * Returns the offset before which no record of a partition waits for this instance. Records that workers have in hand do not
     * wait. An instance answers for the partitions that it owns, for all once it has stopped consuming, and for none if it only
     * pushes.
     */
    public long firstWaiting(int partition) {
        if (!isFetching()) {
            return hasFetched ? 0 : Backlog.NOT_OURS;
        }
        OffsetTracker tracker = trackerOf(partition);
        if (tracker == null) {
            return Backlog.NOT_OURS;
        }
        return queue.size() == 0 && !paused ? tracker.polledTo() : 0;
    }

    /** Drops all that waits, and all that the fetcher adds from now on. */
    synchronized void stopFetching() {
        fetching = false;
        saturated = false;
        purge(record -> true);
    }

    public boolean isFetching() {
        return fetching;
    }

    boolean wantsMore() {
        int wanted = PREFETCH + replays;
        return fetching && backend.available(wanted) < wanted;
    }

    /** Adds records. They are dropped if fetching has stopped, or if the consumer that polled them is leaving its group. */
    synchronized void add(List<FetchedRecord> records, BooleanSupplier leaving) {
        if (!fetching || leaving.getAsBoolean()) {
            records.forEach(FetchedRecord::drop);
        } else if (replays == 0 || records.isEmpty()) {
            append(records);
        } else {
            merge(records);
        }
    }

    private void append(List<FetchedRecord> records) {
        int added = fetching ? queue.tryPushBulk(records) : 0;
        records.subList(added, records.size()).forEach(FetchedRecord::drop);
    }

    private void merge(List<FetchedRecord> more) {
        List<FetchedRecord> all = takeAll(record -> false);
        // The turn stays with whichever kind is next, or frequent additions would always give it to the same.
        boolean replayFirst =
                all.stream().noneMatch(FetchedRecord::isReplay) || all.get(0).isReplay();
        all.addAll(more);
        replays = (int) all.stream().filter(FetchedRecord::isReplay).count();
        append(ReplayTurns.arrange(all, replayFirst, hasKey.getAsBoolean()));
    }

    /** Adds replays, behind any earlier ones. They are dropped if nothing is being fetched. */
    public synchronized void addReplays(List<FetchedRecord> records) {
        if (!isFetching()) {
            records.forEach(FetchedRecord::drop);
        } else if (!records.isEmpty()) {
            merge(records);
        }
    }

    /** Drops some of the records, without charging the rate limit. */
    synchronized void purge(Predicate<FetchedRecord> unwanted) {
        append(takeAll(unwanted));
    }

    /** Empties the queue, drops some of the records, and returns the others. */
    private List<FetchedRecord> takeAll(Predicate<FetchedRecord> unwanted) {
        @Nullable Object[] all = new Object[queue.size()];
        int count = all.length == 0 ? 0 : backend.drain(all);
        purged += count;
        List<FetchedRecord> kept = new ArrayList<>();
        for (Object item : all) {
            if (item instanceof FetchedRecord record && unwanted.test(record)) {
                record.drop();
            } else if (item instanceof FetchedRecord record) {
                kept.add(record);
            }
        }
        return kept;
    }

    /** Notes whether the fetcher has paused. A pause wakes the workers, so that none lingers for a batch that cannot fill. */
    void setPaused(boolean pause) {
        boolean begins = pause && !paused;
        paused = pause;
        if (begins) {
            backend.consumers().wakeAll();
        }
    }

    void setSaturated(boolean saturated) {
        this.saturated = saturated;
    }

    /** Returns whether the unfinished records have reached their bound, so that no more are fetched until some finish. */
    public boolean isSaturated() {
        return saturated && fetching;
    }

    public boolean isPaused() {
        return paused;
    }

    /** Returns how many elements consumers have taken. */
    public synchronized long delivered() {
        return queue.stats().popped() - purged;
    }
}
