package io.fastqueue.disk.internal;

import io.fastqueue.internal.IndexedStore;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Backend;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The store of a disk queue. It takes {@link Body} items and gives out {@link Delivery} items, with one lock per side as in
 * {@code LockedStore}, whose memory ordering it shares. Whoever needs both takes the consumers' lock first.
 *
 * <p><b>Acknowledgment.</b> A record stays in its file until its delivery is done. That is written into the record itself,
 * so elements may finish in any order, and a process that dies repeats only those that were in hand.
 *
 * <p><b>Coming back.</b> When a consumer stops, a new <em>epoch</em> begins. Older deliveries are stale, and their
 * records are read again. For those, and for replayed dead letters, which go first, the head index moves back.
 */
final class DiskStore extends IndexedStore implements Backend.Holder {
    /** Single polls consult the {@code Slip} once in so many records. A power of two. */
    private static final int POLLS_PER_SLIP = 64;

    private static final int SETTLED = -1;

    /** Turns records into elements and dead letters. It runs the user's code, so it is called under no lock of the store. */
    interface Decoder {
        /** Fills a delivery. Returns false if it has made a dead letter of it instead. */
        boolean decode(Delivery delivery);

        void deadLetter(DeadLetterRecord record, Acknowledgment.Failure failure);
    }

    final Writer writer;
    final DeadLetterRecords deadLetters;
    private final Mutex takeLock = new Mutex();
    private final Reader reader;
    private final Damage damage;
    private final Decoder decoder;
    private final Window window = new Window();
    private final int backlogAtOpen;
    private final long recentSize;
    private Runnable signalProducers = () -> {};
    private Runnable signalConsumers = () -> {};
    private volatile boolean closed;

    // Written under the take lock.
    private volatile int epoch;
    private volatile boolean withheld;
    private boolean consumed;
    private boolean draining;
    private boolean jammed;
    private boolean ignoresCrashes;
    private volatile boolean released;

    /** Takes a log that has been {@linkplain Recovery recovered}. */
    DiskStore(int capacity, LongConsumer releaseBytes, SegmentLog log, Writer writer, Damage damage, Decoder decoder) {
        super(capacity, 0, releaseBytes);
        this.writer = writer;
        this.damage = damage;
        this.decoder = decoder;
        this.reader = new Reader(log, writer, damage, this::remove);
        this.deadLetters = new DeadLetterRecords(this, reader, damage);
        long bytes = 0;
        for (SegmentFile segment : log.segments.values()) {
            SegmentFile.Summary summary = Objects.requireNonNull(segment.summary);
            tail.add(summary.count());
            bytes += summary.bytes();
        }
        release(-bytes);
        this.backlogAtOpen = (int) tail.position();
        this.recentSize = bytes / Math.max(1, backlogAtOpen);
    }

    @Override
    public void setWaiters(Waiters producers, Waiters consumers) {
        signalProducers = producers::signal;
        signalConsumers = consumers::signal;
    }

    @Override
    public boolean offer(Object item, long size) {
        writer.lock.lock();
        try {
            return !closed && room(tail.position(), 1) == 1 && write(item, size);
        } finally {
            writer.lock.unlock();
        }
    }

    private boolean write(Object item, long size) {
        if (!writer.append((Body) item, size)) {
            return false;
        }
        tail.advanceAlone(1);
        return true;
    }

    @Override
    protected int append(Object[] items, long @Nullable [] sizes, int from, int to, boolean reserved) {
        writer.lock.lock();
        int count = 0;
        try {
            int fitting = closed ? 0 : reserved ? to - from : room(tail.position(), to - from);
            while (count < fitting
                    && writer.append((Body) items[from + count], sizes == null ? 0 : sizes[from + count])) {
                count++;
            }
            return count;
        } catch (OutOfMemoryError e) {
            if (count == 0) {
                throw e;
            }
            return count;
        } finally {
            tail.advanceAlone(count);
            writer.lock.unlock();
        }
    }

    @Override
    public @Nullable Object poll(long @Nullable [] size) {
        while (true) {
            Delivery delivery;
            takeLock.lock();
            try {
                delivery = jammed ? null : take(size, 0, consumed);
            } finally {
                takeLock.unlock();
            }
            if (delivery == null || decoder.decode(delivery)) {
                long index = head.position();
                if ((index & (POLLS_PER_SLIP - 1)) == 0 && delivery != null) {
                    slip(index, POLLS_PER_SLIP);
                }
                return delivery;
            }
        }
    }

    @Override
    public int poll(@Nullable Object[] into, long @Nullable [] sizes, int max) {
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
        takeLock.lock();
        try {
            for (; count < max && !jammed; count++) {
                into[count] = take(sizes, count, consumed);
                if (into[count] == null) {
                    break;
                }
            }
        } catch (OutOfMemoryError e) {
            if (count == 0) {
                throw e;
            }
        } finally {
            takeLock.unlock();
        }
        return count;
    }

    /** The delivery is not decoded. Its caller acknowledges it. */
    @Override
    public @Nullable Object pollAt(long removed) {
        return locked(() -> head.position() == removed ? take(null, 0, false) : null);
    }

    /**
     * Takes the next record, and writes its size to an index of an array. The caller has the take lock.
     *
     * @param limited whether the window applies, which it does only while there are workers
     */
    private @Nullable Delivery take(long @Nullable [] sizes, int index, boolean limited) {
        while (!released && !(limited && withheld) && available(head.position(), 1) > 0) {
            DeadLetterRecord replayed = deadLetters.nextReplay();
            int at = replayed != null ? replayed.at : reader.peek();
            if (at == SegmentFile.NO_RECORD) {
                continue;
            }
            SegmentFile segment = replayed != null ? replayed.segment : reader.segment();
            int state = ignoresCrashes ? segment.state(at) & ~SegmentFile.CRASHES : segment.state(at);
            int crashes = replayed != null ? 0 : state & SegmentFile.CRASHES;
            if (crashes != 0 && limited) {
                window.expect(crashes);
                if (updateWithheld()) {
                    break;
                }
            }
            // All that allocates comes first.
            Delivery delivery = new Delivery(this, segment, at, crashes, replayed);
            byte[] attributes = segment.attributes(at);
            byte[] payload = segment.payload(at);
            long size = segment.size(at);
            if (replayed == null) {
                reader.pass(segment, at + delivery.footprint, size);
            } else {
                deadLetters.beginReplay(replayed);
            }
            remove(1, size);
            if (!segment.isIntact(at, attributes, payload)) {
                damage.report(segment, at, at + delivery.footprint);
                deadLetters.endReplay(replayed);
                reader.finish(segment, at);
                continue;
            }
            segment.setState(at, (replayed != null ? state : crashes) | SegmentFile.TAKEN);
            delivery.attributes = attributes;
            delivery.payload = payload;
            delivery.epoch = epoch;
            window.add(delivery.footprint, crashes);
            updateWithheld();
            if (sizes != null) {
                sizes[index] = size;
            }
            return delivery;
        }
        return null;
    }

    /** Counts records as having left the backlog or, with negative numbers, as back in it. */
    void remove(long count, long bytes) {
        release(bytes);
        head.advanceAlone(count);
    }

    private boolean updateWithheld() {
        boolean now = released || jammed || (consumed && (draining || window.isFull()));
        if (withheld != now) {
            withheld = now;
        }
        return now;
    }

    boolean isReleased() {
        return released;
    }

    int epoch() {
        return epoch;
    }

    void finish(Delivery delivery) {
        boolean wasWithheld;
        takeLock.lock();
        try {
            wasWithheld = withheld;
            if (!settle(delivery)) {
                return;
            }
            reader.finish(delivery.segment(), delivery.at());
        } finally {
            takeLock.unlock();
        }
        if (wasWithheld) {
            signalConsumers.run();
        }
        if (delivery.segment().retired) {
            signalProducers.run();
        }
    }

    /** Takes a delivery out of the window. Returns false if it is stale, or was settled before. */
    private boolean settle(Delivery delivery) {
        if (delivery.epoch != epoch) {
            return false;
        }
        delivery.epoch = SETTLED;
        window.remove(delivery.footprint, delivery.crashes);
        deadLetters.endReplay(delivery.replayed);
        updateWithheld();
        return true;
    }

    /**
     * The record stays open until the dead letter has been copied elsewhere, and is delivered again if the process dies
     * first.
     */
    void deadLetter(Delivery delivery, Acknowledgment.Failure failure) {
        DeadLetterRecord record = locked(() -> {
            if (delivery.epoch != epoch) {
                return null;
            }
            DeadLetterRecord dead = new DeadLetterRecord(failure.stages(), delivery.segment(), delivery.at());
            settle(delivery);
            dead.segment.setState(dead.at, SegmentFile.DEAD | delivery.crashes);
            return dead;
        });
        if (record != null) {
            decoder.deadLetter(record, failure);
        }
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

    /** From now on, a record's count of crashes is cleared when it is taken. */
    void ignoreCrashes() {
        change(() -> ignoresCrashes = true);
    }

    /** Says whether to give nobody a record, since the next might be one more dead letter than there is room for. */
    void setJammed(boolean jammed) {
        change(() -> this.jammed = jammed);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // under the take lock
    private void rewind() {
        epoch = (epoch + 1) & Integer.MAX_VALUE;
        window.clear();
        SegmentFile.Summary again = reader.rewind();
        remove(-again.count(), -again.bytes());
        deadLetters.rewind();
    }

    /** Does what no push or pop is there to do. */
    void maintain(Collection<SegmentFile> mayBeFinished) {
        change(() -> {
            window.losePatience();
            reader.retireFinished();
            mayBeFinished.forEach(reader::retireIfFinished);
        });
        damage.log();
        writer.log();
        if (!closed && writer.retry()) {
            signalProducers.run();
        }
    }

    /** Gives back what is in hand, and touches no file from then on. The store is closed. */
    void release() {
        change(() -> {
            rewind();
            released = true;
        });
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
        takeLock.lock();
        try {
            return section.get();
        } finally {
            takeLock.unlock();
            signalConsumers.run();
            signalProducers.run();
        }
    }

    /** Returns the age of the next record, by the wall clock, and up to a sync interval low. */
    @Override
    public long oldestAge() {
        return locked(() -> {
            while (!released && added() - removed() > deadLetters.waitingReplays()) {
                int at = reader.peek();
                if (at != SegmentFile.NO_RECORD) {
                    long millis =
                            System.currentTimeMillis() - reader.segment().epochMillis(at) - Syncer.INTERVAL_MILLIS;
                    return TimeUnit.MILLISECONDS.toNanos(Math.max(0, millis));
                }
            }
            return 0L;
        });
    }

    @Override
    public @Nullable Object evictOldest() {
        return null; // its records are evicted as a store's items
    }

    @Override
    public int available(int max) {
        return withheld ? 0 : super.available(max);
    }

    @Override
    public int deliverable() {
        int size = size();
        return withheld ? 0 : size;
    }

    /** The window bounds what is in hand. */
    @Override
    public int countWithin(int max, long bytes) {
        return max;
    }

    @Override
    public int size() {
        takeLock.lock();
        try {
            writer.lock.lock();
            int size = (int) (added() - removed());
            writer.lock.unlock();
            return size;
        } finally {
            takeLock.unlock();
        }
    }

    @Override
    public long added() {
        return tail.position();
    }

    @Override
    public long recentSize() {
        return recentSize;
    }

    @Override
    public int peak() {
        return Math.max(backlogAtOpen, super.peak());
    }

    @Override
    public boolean isObstructed() {
        return writer.isObstructed();
    }

    @Override
    public void close() {
        writer.lock.lock();
        closed = true;
        writer.lock.unlock();
    }

    @Override
    public boolean isDrained() {
        return released || super.isDrained();
    }

    @Override
    public boolean isClosed() {
        return closed;
    }
}
