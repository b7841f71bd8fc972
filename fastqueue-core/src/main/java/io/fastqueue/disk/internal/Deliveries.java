package io.fastqueue.disk.internal;

import io.fastqueue.disk.internal.Handles.Place;
import io.fastqueue.internal.Attributes;
import io.fastqueue.internal.DueHeap;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.KeyLimit;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The consumers' side of a {@link DiskStore}: it hands records out, and writes what becomes of them into the records
 * themselves. So elements may finish in any order, and a process that dies repeats only those that were not finished.
 *
 * <p>A record that has been taken is <em>open</em> until its outcome. It is then either in hand, as a {@link Delivery}, or
 * unloaded, and known only by its {@linkplain Handles handle}. When a consumer stops, all deliveries and handles become
 * stale, and the open records are read again.
 */
final class Deliveries {
    /** Is added to the handle of an element that was {@linkplain Delivery#measured measured}. Handles are multiples of 8. */
    private static final long MEASURED = 1;

    /** Turns records into elements and dead letters. It runs the user's code, so it is called under no lock. */
    interface Decoder {
        /** Fills a delivery. Returns false if it has made a dead letter of it instead. */
        boolean decode(Delivery delivery);

        void deadLetter(DeadLetterRecord record, Acknowledgment.Failure failure);

        Object elementOf(byte[] payload);
    }

    /** The take lock. */
    final Mutex lock = new Mutex();

    final Handles handles = new Handles();
    final Reader reader;
    final DeadLetterRecords deadLetters;
    final StageSets stageSets;
    final RunningCalls runningCalls;
    /** It is set by {@link #begin}, before any other thread can see the queue. */
    @SuppressWarnings("NullAway.Init")
    DiskDelays delays;

    private @Nullable KeyLimit keyLimit;
    private final SegmentLog log;
    private final DiskStore store;
    private final Damage damage;
    private final Decoder decoder;
    private final InFlightLimiter inFlight = new InFlightLimiter();
    private Runnable signalProducers = () -> {};
    private Runnable signalConsumers = () -> {};
    private Runnable wakeConsumers = () -> {};

    // Written under the take lock.
    private volatile boolean saturated;
    private volatile boolean withheld;
    private volatile boolean released;
    private boolean consumed;
    private boolean draining;
    private boolean jammed;
    private boolean replaysWentLast;

    Deliveries(
            DiskStore store,
            SegmentLog log,
            Damage damage,
            StageSets stageSets,
            RunningCalls runningCalls,
            Decoder decoder) {
        this.store = store;
        this.log = log;
        this.damage = damage;
        this.stageSets = stageSets;
        this.runningCalls = runningCalls;
        this.decoder = decoder;
        this.reader = new Reader(log, store.writer, damage, handles, store::remove);
        this.deadLetters = new DeadLetterRecords(store, this, reader, damage);
    }

    void setWaiters(Waiters producers, Waiters consumers) {
        signalProducers = producers::signal;
        signalConsumers = consumers::signal;
        wakeConsumers = consumers::wakeAll;
    }

    /** Counts the delayed records of the backlog and, under a limit per key, the records of each key. */
    DiskDelays begin(LongSupplier clock, @Nullable KeyLimit limit) {
        delays = new DiskDelays(store, this, clock);
        keyLimit = limit;
        for (SegmentFile segment : log.segments.values()) {
            int end = limit != null || segment.isTouched()
                    ? Objects.requireNonNull(segment.summary).end()
                    : 0;
            if (end > 0) {
                segment.scrub();
            }
            for (int at = segment.find(SegmentFile.HEADER_BYTES, end);
                    at != SegmentFile.NO_RECORD;
                    at = segment.find(segment.after(at), end)) {
                if (segment.state(at) != SegmentFile.DONE) {
                    delays.unread.addAndGet(segment.notes(at).delayedUntil() == 0 ? 0 : 1);
                    countKey(segment, at, 1);
                }
            }
        }
        return delays;
    }

    /** A record of the backlog counts under its key from its push until its outcome. */
    private void countKey(SegmentFile segment, int at, int change) {
        if (keyLimit != null && segment.isRecord(at, segment.length)) {
            Attributes.keyIn(segment.attributes(at))
                    .ifPresent(key -> Objects.requireNonNull(keyLimit).add(key, change));
        }
    }

    /** Says that the queue has opened. It has a share of the bound on decoded elements until its {@link #release}. */
    void open() {
        inFlight.join();
    }

    // Handing out.

    @Nullable
    Delivery poll(long @Nullable [] size) {
        while (true) {
            Delivery delivery;
            lock.lock();
            try {
                delivery = !withheld ? take(size, 0, isTurnOfReplays()) : null;
            } finally {
                lock.unlock();
            }
            if (delivery == null) {
                return null;
            }
            endLingersIfSaturated();
            if (decoder.decode(delivery)) {
                return delivery;
            }
        }
    }

    int poll(@Nullable Object[] into, long @Nullable [] sizes, int max) {
        while (true) {
            int taken = takeAll(into, sizes, max);
            int kept = 0;
            for (int i = 0; i < taken; i++) {
                if (decoder.decode((Delivery) Objects.requireNonNull(into[i])) && kept++ != i) {
                    into[kept - 1] = into[i];
                    if (sizes != null) {
                        sizes[kept - 1] = sizes[i];
                    }
                }
            }
            Arrays.fill(into, kept, taken, null);
            if (kept > 0 || taken == 0) {
                return kept;
            }
        }
    }

    private int takeAll(@Nullable Object[] into, long @Nullable [] sizes, int max) {
        int count = 0;
        lock.lock();
        try {
            boolean replaysFirst = !withheld && isTurnOfReplays();
            for (; count < max && !withheld; count++) {
                into[count] = take(sizes, count, replaysFirst);
                if (into[count] == null) {
                    break;
                }
            }
        } catch (OutOfMemoryError | UncheckedIOException e) {
            if (count == 0) {
                throw e;
            }
        } finally {
            lock.unlock();
        }
        if (count > 0) {
            endLingersIfSaturated();
        }
        return count;
    }

    /** Turns go by polls and not by records, since a batch's call has either replays or none. */
    private boolean isTurnOfReplays() {
        if (deadLetters.waitingReplays() == 0) {
            return false;
        }
        replaysWentLast = !replaysWentLast;
        return replaysWentLast;
    }

    /** A worker that waits for its batch to fill would now wait in vain. */
    private void endLingersIfSaturated() {
        if (saturated) {
            wakeConsumers.run();
        }
    }

    /** Takes the oldest record, whatever is withheld, and does not decode it. The caller has the take lock. */
    @Nullable
    Delivery takeToEvict() {
        return take(null, 0, true);
    }

    /** Takes the next record, and writes its size to an index of an array. The caller has the take lock. */
    private @Nullable Delivery take(long @Nullable [] sizes, int index, boolean replaysFirst) {
        while (!released && store.hasMoreThan(0)) {
            DeadLetterRecord replayed = deadLetters.nextReplay();
            if (replayed != null && !replaysFirst && store.hasMoreThan(deadLetters.waitingReplays())) {
                replayed = null;
            }
            Delivery delivery = replayed != null ? takeReplay(replayed) : takeFromLine();
            if (delivery == null) {
                continue;
            }
            store.remove(1, delivery.size);
            if (admit(delivery)) {
                if (sizes != null) {
                    sizes[index] = delivery.size;
                    delivery.measured = true;
                }
                return delivery;
            }
        }
        return null;
    }

    // Each of these three makes its delivery first, so that nothing has changed if memory runs out.

    private Delivery takeReplay(DeadLetterRecord replayed) {
        Delivery delivery = new Delivery(this, handles.next(), replayed.segment, replayed.at, replayed);
        deadLetters.beginReplay(delivery.handle);
        return delivery;
    }

    /** Returns null if the line has turned out to have only delayed or damaged records. */
    private @Nullable Delivery takeFromLine() {
        int at = delays.peek();
        DueHeap.Entry due = delays.firstBefore(at);
        if (due != null || at == SegmentFile.NO_RECORD) {
            return due == null ? null : takeDue(due.id());
        }
        SegmentFile segment = reader.segment();
        Delivery delivery = new Delivery(this, segment.progress.firstHandle + at, segment, at, null);
        reader.pass(at, delivery.footprint, delivery.size);
        return delivery;
    }

    private @Nullable Delivery takeDue(long handle) {
        Place place = findSound(handle);
        Delivery delivery = place == null ? null : new Delivery(this, handle, place.segment(), place.at(), null);
        delays.removeFirst();
        if (delivery == null) {
            store.remove(1, 0);
        }
        return delivery;
    }

    /** Counts a delivery as in hand. If its body is damaged, it finishes the record instead, and returns false. */
    private boolean admit(Delivery delivery) {
        SegmentFile segment = delivery.segment;
        if (!segment.isIntact(
                delivery.at, Objects.requireNonNull(delivery.attributes), Objects.requireNonNull(delivery.payload))) {
            damage.report(segment, delivery.at, delivery.at + delivery.footprint);
            finishRecord(delivery.handle, segment, delivery.at);
            return false;
        }
        inFlight.add(delivery.footprint);
        updateWithheld();
        return true;
    }

    // What becomes of a delivery.

    /** Brings the place of a delivery's record up to date. Returns false if it is stale, or was settled before. */
    private boolean locate(Delivery delivery) {
        if (handles.isStale(delivery.handle)) {
            return false;
        }
        if (delivery.replayed != null || delivery.segment.replaced) {
            Place place = find(delivery.handle);
            if (place == null) {
                settle(delivery);
                return false;
            }
            delivery.segment = place.segment();
            delivery.at = place.at();
            delivery.identity = place.segment().identity(place.at());
        }
        return true;
    }

    private @Nullable Place find(long handle) {
        DeadLetterRecord replayed = deadLetters.replayOf(handle);
        return replayed != null ? new Place(replayed.segment, replayed.at) : handles.find(handle);
    }

    /** Stops counting a delivery as in hand, and makes it stale. Returns the handle that it had. */
    private long settle(Delivery delivery) {
        long handle = delivery.handle;
        delivery.handle = Delivery.SETTLED;
        inFlight.remove(delivery.footprint);
        updateWithheld();
        return handle;
    }

    private void finishRecord(long handle, SegmentFile segment, int at) {
        if (deadLetters.replayOf(handle) != null) {
            deadLetters.endReplay(handle);
        } else {
            countKey(segment, at, -1);
        }
        reader.finish(segment, at);
    }

    /** Marks a record for as long as any call runs for it. A start that finds the mark counts a crash. */
    void countCall(Delivery delivery, int change) {
        update(delivery, () -> {
            delivery.runningCalls += change;
            int idle = delivery.replayed != null ? DeadLetterRecords.REPLAYING : delivery.crashes;
            delivery.segment.setState(delivery.at, delivery.runningCalls > 0 ? idle | SegmentFile.RUNNING : idle);
        });
    }

    void note(Delivery delivery, UnaryOperator<Notes> change) {
        update(
                delivery,
                () -> delivery.segment.setNotes(delivery.at, change.apply(delivery.segment.notes(delivery.at))));
    }

    /** Writes to the record of a delivery that is not stale. */
    private void update(Delivery delivery, Runnable write) {
        lock.lock();
        try {
            if (locate(delivery)) {
                write.run();
            }
        } finally {
            lock.unlock();
        }
    }

    void finish(Delivery delivery) {
        boolean wasWithheld;
        lock.lock();
        try {
            wasWithheld = withheld;
            if (locate(delivery)) {
                finishRecord(settle(delivery), delivery.segment, delivery.at);
            }
        } finally {
            lock.unlock();
        }
        if (wasWithheld) {
            signalConsumers.run();
        }
        if (delivery.segment.retired) {
            signalProducers.run();
        }
    }

    /** The record stays open until the dead letter has been copied elsewhere, and is delivered again if the process dies first. */
    void deadLetter(Delivery delivery, Acknowledgment.Failure failure) {
        DeadLetterRecord record = locked(() -> {
            if (!locate(delivery)) {
                return null;
            }
            DeadLetterRecord dead =
                    deadLetters.create(failure.stages(), delivery.segment, delivery.at, delivery.crashes);
            long handle = settle(delivery);
            if (delivery.replayed != null) {
                deadLetters.endReplay(handle);
            } else {
                countKey(delivery.segment, delivery.at, -1);
            }
            return dead;
        });
        if (record != null) {
            decoder.deadLetter(record, failure);
        }
    }

    // Unloaded elements. See Backend.

    /** A record of format 1 stays in hand, since it has nowhere to keep its attempts. */
    long unload(Delivery delivery) {
        return locked(() -> locate(delivery) && delivery.segment.hasNotes(delivery.at)
                ? settle(delivery) + (delivery.measured ? MEASURED : 0)
                : Backend.NOT_UNLOADED);
    }

    long load(long unloaded, Batch batch) {
        batch.reserve(batch.size + 1);
        long handle = unloaded & ~MEASURED;
        Delivery delivery;
        long size;
        lock.lock();
        try {
            Place place = findSound(handle);
            if (place == null) {
                return 0;
            }
            delivery = new Delivery(this, handle, place.segment(), place.at(), deadLetters.replayOf(handle));
            delivery.measured = unloaded != handle;
            size = delivery.measured ? delivery.size : 0;
            if (!admit(delivery)) {
                return size;
            }
        } finally {
            lock.unlock();
        }
        if (decoder.decode(delivery)) {
            Attempts attempts = delivery.isReplay() ? Attempts.replayed() : Attempts.NONE;
            batch.add(Objects.requireNonNull(delivery.open()), Batch.UNNUMBERED, size, delivery, attempts);
        }
        return size;
    }

    long discard(long unloaded) {
        long handle = unloaded & ~MEASURED;
        long size = locked(() -> finishUnloaded(handle));
        return unloaded != handle ? size : 0;
    }

    /** Finishes a record without reading it, and returns its size. The caller has the take lock. */
    long finishUnloaded(long handle) {
        Place place = findSound(handle);
        if (place == null) {
            return 0;
        }
        long size = place.segment().size(place.at());
        finishRecord(handle, place.segment(), place.at());
        return size;
    }

    /** Returns a copy of an unloaded element, which stays as it is. It throws if that has gone, or cannot be decoded. */
    Object elementOf(long handle) {
        return decoder.elementOf(lock.call(() -> {
            Place place = Objects.requireNonNull(handles.find(handle));
            return place.segment().isRecord(place.at(), place.segment().length)
                    ? place.segment().payload(place.at())
                    : Attributes.NONE;
        }));
    }

    /** Finds an unloaded record. If its header has been damaged while it waited, it reports that and finishes the record. */
    private @Nullable Place findSound(long handle) {
        Place place = find(handle);
        if (place == null || place.segment().isRecord(place.at(), place.segment().length)) {
            return place;
        }
        damage.report(place.segment(), place.at(), place.at() + SegmentFile.RECORD_HEADER_BYTES);
        finishRecord(handle, place.segment(), place.at());
        return null;
    }

    // The consumers, and the queue's life cycle.

    /** The bound and a drain apply only while there are workers, so that a plain pop never fails for them. */
    private boolean updateWithheld() {
        boolean full = consumed && inFlight.isFull();
        boolean now = full || released || jammed || (consumed && draining);
        if (saturated != full) {
            saturated = full;
        }
        if (withheld != now) {
            withheld = now;
        }
        return now;
    }

    boolean isWithheld() {
        return withheld;
    }

    boolean isSaturated() {
        return saturated;
    }

    boolean isReleased() {
        return released;
    }

    /** Says whether workers consume the queue, and whether they are about to stop. */
    void setConsumed(boolean consumed, boolean draining, boolean oneHasStopped) {
        change(() -> {
            if (oneHasStopped) {
                rewind();
            }
            this.consumed = consumed;
            this.draining = draining;
        });
    }

    /** Says whether to give nobody a record, since the next might be one more dead letter than there is room for. */
    void setJammed(boolean jammed) {
        change(() -> this.jammed = jammed);
    }

    private void rewind() {
        delays.rewind();
        handles.invalidateAll();
        inFlight.clear();
        SegmentFile.Summary again = reader.rewind();
        store.remove(-again.count(), -again.bytes());
        deadLetters.rewind();
    }

    /** Retires finished segments, logs damage, and notices room that other queues have left under the shared bound. */
    void maintain(Collection<SegmentFile> mayBeFinished) {
        change(() -> {
            delays.maintain();
            reader.retireFinished();
            mayBeFinished.forEach(reader::retireIfFinished);
        });
        endLingersIfSaturated();
        damage.log();
    }

    /** Gives back what is in hand, and touches no file from then on. The store is closed. */
    void release() {
        change(() -> {
            rewind();
            runningCalls.clear(); // a call that outlasts the shutdown is no crash
            inFlight.leave();
            released = true;
        });
    }

    /** Returns the age of the next record, by the wall clock, and up to a sync interval low. */
    long oldestAge() {
        return Math.max(0, locked(delays::oldestAge) - TimeUnit.MILLISECONDS.toNanos(Syncer.INTERVAL_MILLIS));
    }

    void signalBoth() {
        signalConsumers.run();
        signalProducers.run();
    }

    void signalProducers() {
        signalProducers.run();
    }

    /** Makes a change under the take lock, unless the files are released. */
    void change(Runnable change) {
        locked(() -> {
            if (!released) {
                change.run();
            }
            return updateWithheld();
        });
    }

    /** Runs a section under the take lock, and then signals both sides. */
    <R extends @Nullable Object> R locked(Supplier<R> section) {
        lock.lock();
        try {
            return section.get();
        } finally {
            lock.unlock();
            signalBoth();
        }
    }
}
