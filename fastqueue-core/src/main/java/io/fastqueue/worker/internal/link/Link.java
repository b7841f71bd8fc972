package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.Cursor;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Throttle;
import java.util.LinkedList;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The bounded queue between two stages, and so the {@link Backend} of the second. Whole batches cross it, and that stage
 * splits or joins them as it takes. Its bounds are in elements and in bytes.
 *
 * <p><b>Order.</b> An ordered link accepts results in the order of their {@linkplain Batch#ticket tickets}. Those that are
 * ahead of their turn are set aside until it comes, and count against the bounds. They could fill the link, so the batch
 * whose turn it is always gets in when the next stage has nothing else. That also admits a batch larger than the link,
 * which a {@code flatMap} can make.
 *
 * <p><b>Memory ordering.</b> One lock guards the batches. The two counts change atomically as well, since {@link Waiters}
 * reads them without it. An offer signals nobody: its caller then wakes the next stage, or does that stage's work.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // written under the lock
public final class Link implements Backend {

    /** The most elements that are gathered in one batch from results that come singly. */
    private static final int MAX_GATHERED = 1024;

    private final ByteBudget budget;
    private final int capacity;
    private final boolean ordered;
    private final Throttle unlimited = new Throttle(System::nanoTime);

    private final Cursor added = new Cursor();
    private final Cursor removed = new Cursor();
    private final Waiters consumers = new Waiters(() -> ready() > 0, removed::position, this::capacity);
    private final Waiters producers = new Waiters(() -> ready() <= capacity() / 2, added::position, this::ready);

    private final AtomicInteger held = new AtomicInteger();
    private final AtomicLong heldBytes = new AtomicLong();

    private final Mutex lock = new Mutex();

    /** An {@code ArrayDeque} would lose its content if memory ran out while it grew. */
    @SuppressWarnings("JdkObsolete")
    private final Queue<Batch> batches = new LinkedList<>();

    /** The last of the batches, if single results are being gathered in it. */
    private @Nullable Batch gathering;

    private final Map<Long, Batch> setAside = new TreeMap<>();
    private volatile long setAsideWeight;

    /** The size of the results that are ready or set aside. */
    private volatile long bytes;

    private volatile long turn;

    /** Whether the last offer was refused, so that a lingering batch would wait in vain. */
    private volatile boolean congested;

    /** Takes the budget of the stage after it, and whether results must be put back in the order of their tickets. */
    public Link(int capacity, ByteBudget budget, boolean ordered) {
        this.capacity = capacity;
        this.budget = budget;
        this.ordered = ordered;
    }

    /** Returns the ticket of the results that must come next. */
    public long turn() {
        return turn;
    }

    private long ready() {
        long taken = removed.position();
        return added.position() - taken;
    }

    /** Takes over a worker's results, which may be none, if there is room. */
    boolean offer(Batch results) {
        results.trim(); // the bound is in elements, and a filter may leave one in a batch made for thousands
        long size = results.remainingBytes();
        lock.lock();
        try {
            if (!admits(results, size)) {
                return false;
            }
            if (!ordered) {
                append(results);
            } else if (results.ticket == turn) {
                appendInTurn(results);
            } else {
                setAside.put(results.ticket, results);
                setAsideWeight += weight(results);
            }
            addBytes(size);
        } finally {
            lock.unlock();
        }
        producers.signal(); // the turn may have come to one that waits
        return true;
    }

    /** Copies the results of one call to a link that is not ordered, if there is room. The caller keeps the batch. */
    boolean offerCopy(Batch results) {
        long size = results.remainingBytes();
        lock.lock();
        try {
            if (!admits(results, size)) {
                return false;
            }
            Batch last = gathering;
            if (last == null || last.size >= MAX_GATHERED) {
                last = results.copyOf(results.size);
                batches.add(last);
                gathering = last;
            } else {
                results.copyTo(last, results.size);
            }
            added.advanceAlone(results.size); // no fence, since the signal follows the lock of a later offer
            addBytes(size);
            return true;
        } finally {
            lock.unlock();
        }
    }

    private boolean admits(Batch results, long size) {
        boolean fits = fits(results, size);
        if (congested == fits) {
            congested = !fits;
        }
        return fits;
    }

    private boolean fits(Batch results, long size) {
        long ready = ready();
        long freeBytes = budget.ofLink() - heldBytes.get();
        boolean inTurn = !ordered || results.ticket == turn;
        return (inTurn && (results.remaining() == 0 || (ready == 0 && freeBytes >= 0)))
                || (ready + setAsideWeight + weight(results) <= capacity && bytes + size <= freeBytes);
    }

    /** An empty batch that is set aside takes memory too. */
    private static int weight(Batch results) {
        return Math.max(1, results.remaining());
    }

    private void addBytes(long delta) {
        if (delta != 0) {
            bytes += delta;
        }
    }

    private void appendInTurn(Batch results) {
        long next = turn + results.span;
        append(results);
        for (Batch due = setAside.remove(next); due != null; due = setAside.remove(next)) {
            setAsideWeight -= weight(due);
            append(due);
            next += due.span;
        }
        turn = next;
    }

    private void append(Batch results) {
        int count = results.remaining();
        if (count > 0) {
            batches.add(results);
            gathering = null;
            added.add(count);
        }
    }

    /** A parked worker is woken only once the link is half empty, so that each wake-up buys many batches. */
    Waiter awaitRoom(Batch results) {
        long size = results.remainingBytes();
        return producers.begin(
                Waiters.FOREVER, () -> ready() <= capacity / 2 && fits(results, size) ? 0 : Waiters.FOREVER);
    }

    /** Makes every worker that waits for room look again. */
    public void wakeProducers() {
        producers.wakeAll();
    }

    @Override
    public int available(int max) {
        return (int) Math.min(max, ready());
    }

    @Override
    public void take(Batch batch, int max, long maxBytes) {
        if (ready() == 0) {
            return;
        }
        lock.lock();
        try {
            moveTo(batch, available(max), maxBytes);
        } finally {
            lock.unlock();
        }
        producers.signal();
    }

    private void moveTo(Batch batch, int max, long maxBytes) {
        long taken = 0;
        for (int wanted = max; wanted > 0; ) {
            Batch oldest = batches.element();
            int fitting = oldest.countWithin(wanted, maxBytes == Batch.ANY_SIZE ? maxBytes : maxBytes - taken);
            int count = Math.max(fitting, batch.size == 0 ? 1 : 0);
            if (count == 0) {
                break;
            }
            long size = oldest.bytesOf(oldest.position, oldest.position + count);
            oldest.moveTo(batch, count);
            if (oldest.remaining() == 0 && batches.remove() == gathering) {
                gathering = null;
            }
            addBytes(-size);
            removed.add(count);
            taken += size;
            wanted -= count;
        }
    }

    /** Moves all its elements to the end of a batch, and starts afresh. The workers on both sides are halted. */
    public void drainTo(Batch into) {
        lock.lock();
        try {
            setAside.values().forEach(this::append);
            setAside.clear();
            setAsideWeight = 0;
            turn = 0;
            moveTo(into, (int) ready(), Batch.ANY_SIZE);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public long delay(int count) {
        long ready = ready();
        return ready >= count || (ready > 0 && congested) ? 0 : Waiters.FOREVER;
    }

    @Override
    public Waiters consumers() {
        return consumers;
    }

    @Override
    public Throttle throttle() {
        return unlimited;
    }

    /** Counts the results that are set aside too, and the held elements. */
    @Override
    public int depth() {
        lock.lock();
        try {
            int early = setAside.values().stream().mapToInt(Batch::remaining).sum();
            return (int) ready() + held.get() + early;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public int capacity() {
        return capacity;
    }

    @Override
    public boolean isSaturated() {
        return heldBytes.get() > budget.ofLink();
    }

    @Override
    public void hold(int count, long size) {
        held.addAndGet(count);
        if (size != 0) {
            heldBytes.addAndGet(size);
            producers.signal();
        }
    }
}
