package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Envelope;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** The dead letters of one listener, pipeline or sender. The fields are guarded by the store's monitor. */
public final class DeadLetterStore<T> implements DeadLetters<T> {

    private record Entry<T>(DeadLetter<T> letter, long bytes, BooleanSupplier replay) {}

    private final IQueue<?> queue;
    private final int capacity;
    private final FailureLog log;

    /** Held while letters are out for replay, so that a drain misses none that come back. */
    private final ReentrantLock removing = new ReentrantLock();

    private final ArrayDeque<Entry<T>> entries = new ArrayDeque<>();
    private long bytes;
    private long lost;

    /** Creates a store for a consumer, which logs call by its {@code title}. */
    public DeadLetterStore(String title, IQueue<?> queue, int capacity) {
        this.queue = queue;
        this.capacity = capacity;
        this.log = new FailureLog(title);
    }

    /** Keeps the next elements of a batch, or leaves that to their durable queue. */
    @SuppressWarnings("unchecked")
    void add(String stage, Input input, Batch batch, int count, Throwable error, int attempts) {
        Instant now = Instant.now();
        List<Entry<T>> added = new ArrayList<>(count);
        for (int i = batch.position; i < batch.position + count; i++) {
            Envelope envelope = batch.envelope(i);
            Acknowledgment acknowledgment = Envelope.acknowledgmentOf(envelope);
            if (acknowledgment != null) {
                acknowledgment.failed(stage, attempts, error);
                continue;
            }
            DeadLetter<T> letter =
                    new DeadLetter<>((T) batch.element(i), error, attempts, now, stage, batch.sequence(i));
            long size = batch.bytes(i);
            added.add(
                    new Entry<>(letter, size, () -> input.replay(letter.element(), letter.sequence(), size, envelope)));
        }
        keep(added, false);
        log.failed(batch.sequence(batch.position) == Batch.UNNUMBERED ? null : stage, count, attempts, error);
    }

    /** Keeps an element that failed outside a worker. {@code replay} sends it again, and says whether it fitted. */
    public void add(T element, long size, Throwable error, BooleanSupplier replay) {
        DeadLetter<T> letter = new DeadLetter<>(element, error, 1, Instant.now(), queue.name(), Batch.UNNUMBERED);
        keep(List.of(new Entry<>(letter, size, replay)), false);
        log.failed(null, 1, 1, error);
    }

    /** Adds entries as the oldest or the newest, and drops the oldest beyond the bounds, down to the number added. */
    private void keep(List<Entry<T>> added, boolean oldest) {
        long maxBytes = queue.maxBytes();
        long lostBefore;
        long lostAfter;
        synchronized (this) {
            int spared = Math.max(added.size(), oldest ? entries.size() : 0);
            for (int i = 0; i < added.size(); i++) {
                Entry<T> entry = added.get(oldest ? added.size() - 1 - i : i);
                if (oldest) {
                    entries.addFirst(entry);
                } else {
                    entries.addLast(entry);
                }
                bytes += entry.bytes;
            }
            lostBefore = lost;
            while (entries.size() > spared && (entries.size() > capacity || (maxBytes > 0 && bytes > maxBytes))) {
                bytes -= entries.remove().bytes;
                lost++;
            }
            lostAfter = lost;
        }
        if (lostAfter > lostBefore) {
            log.lost(lostAfter, capacity, maxBytes);
        }
    }

    /** Returns whether a replayed element fits now. A replay asks first, since a refusal would be counted as a loss. */
    public static boolean hasRoom(IQueue<?> queue, LongSupplier size) {
        long maxBytes = queue.maxBytes();
        return queue.approxFreeSlots() > 0 && (maxBytes == 0 || size.getAsLong() <= maxBytes - queue.bytesUsed());
    }

    /** Moves dead letters to the end of what a stop hands over. */
    public static void drainTo(List<Leftover<?>> left, DeadLetters<?> letters) {
        for (DeadLetter<?> letter : letters.drain()) {
            left.add(new Leftover<>(letter.element(), Leftover.Kind.DEAD_LETTER, letter.stage(), letter.error()));
        }
    }

    void logFault(Throwable fault) {
        log.fault(fault);
    }

    @Override
    public synchronized List<DeadLetter<T>> list() {
        return entries.stream().map(Entry::letter).toList();
    }

    @Override
    public List<DeadLetter<T>> drain() {
        removing.lock();
        try {
            return removeAll().stream().map(Entry::letter).toList();
        } finally {
            removing.unlock();
        }
    }

    @Override
    public int replay() {
        removing.lock();
        try {
            return replay(removeAll());
        } finally {
            removing.unlock();
        }
    }

    private int replay(List<Entry<T>> due) {
        List<Entry<T>> kept = new ArrayList<>();
        int next = 0;
        try {
            for (; next < due.size(); next++) {
                Entry<T> entry = due.get(next);
                if (!entry.replay.getAsBoolean()) {
                    kept.add(entry);
                }
            }
            return due.size() - kept.size();
        } finally {
            kept.addAll(due.subList(next, due.size())); // if a size function threw
            keep(kept, true);
        }
    }

    private synchronized List<Entry<T>> removeAll() {
        List<Entry<T>> all = List.copyOf(entries);
        entries.clear();
        bytes = 0;
        return all;
    }

    @Override
    public synchronized int size() {
        return entries.size();
    }

    @Override
    public synchronized long lost() {
        return lost;
    }
}
