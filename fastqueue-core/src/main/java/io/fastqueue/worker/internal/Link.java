package io.fastqueue.worker.internal;

import io.fastqueue.internal.Cursor;
import io.fastqueue.internal.Holds;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jctools.queues.varhandle.SpscUnboundedVarHandleArrayQueue;

/**
 * The bounded queue between two stages. Whole batches cross it, and the next stage splits or joins them as it takes.
 *
 * <p><b>Shape.</b> Each side holds a lock once per batch, to order results or to share them out, so what lies between is
 * a single-producer, single-consumer queue. Its bounds, in elements and in bytes, are kept here.
 *
 * <p><b>Order.</b> Results that are ahead of their turn are set aside until it comes, and count against the bound. They
 * could fill the link, so the batch whose turn it is always gets in when the next stage has nothing else. That also
 * admits a batch larger than the link, which a {@code flatMap} can make.
 *
 * <p><b>Memory ordering.</b> JCTools publishes the batches. Each side then adds to its count atomically, as {@link
 * Waiters} requires. Whoever offers then signals the next stage or does its work: see {@link Runner}. That stage takes no more than the count, so it never finds the queue short.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // written under a lock
final class Link implements Input {

    private static final int CHUNK_SIZE = 64;

    private final ByteBudget budget;
    private final int capacity;
    private final boolean ordered;
    private final Queue<Batch> batches = new SpscUnboundedVarHandleArrayQueue<>(CHUNK_SIZE);
    private final Cursor added = new Cursor();
    private final Cursor removed = new Cursor();
    private final Waiters consumers = new Waiters(() -> ready() > 0, removed::position, this::capacity);
    private final Waiters producers = new Waiters(() -> ready() <= capacity() / 2, added::position, this::ready);

    private final TokenSource tokens = TokenSource.unlimited();
    private final AtomicInteger held = new AtomicInteger();
    private final AtomicLong heldBytes = new AtomicLong();

    /** Of the results that are ready or set aside. */
    private final AtomicLong bytes = new AtomicLong();

    // Written under the offering lock.
    private final Mutex offering = new Mutex();
    private final Map<Long, Batch> outOfOrder = new TreeMap<>();
    private volatile long outOfOrderWeight;
    private volatile long turn;

    /** Whether the last offer was refused, so that a lingering batch would wait in vain. */
    private volatile boolean congested;

    /** Takes the budget of the stage after it, and whether results must be put back in the order of their tickets. */
    Link(int capacity, ByteBudget budget, boolean ordered) {
        this.capacity = capacity;
        this.budget = budget;
        this.ordered = ordered;
    }

    @Override
    public int capacity() {
        return capacity;
    }

    /** Counts the results that are set aside too, and the elements that wait for a retry. */
    @Override
    public int depth() {
        offering.lock();
        try {
            return (int) ready()
                    + held.get()
                    + outOfOrder.values().stream().mapToInt(Batch::remaining).sum();
        } finally {
            offering.unlock();
        }
    }

    /** Returns the ticket of the results that must come next. */
    long turn() {
        return turn;
    }

    private long ready() {
        long taken = removed.position();
        return added.position() - taken;
    }

    /** Takes over a worker's results, which may be none, if there is room. It does not signal the next stage. */
    boolean offer(Batch results) {
        results.trim(); // the bound is in elements, and a filter may leave one in a batch made for thousands
        long size = results.remainingBytes();
        offering.lock();
        try {
            boolean fits = fits(results, size);
            if (congested == fits) {
                congested = !fits;
            }
            if (!fits) {
                return false;
            }
            if (!ordered) {
                append(results);
            } else if (results.ticket == turn) {
                appendInTurn(results);
            } else {
                outOfOrder.put(results.ticket, results);
                outOfOrderWeight = outOfOrderWeight + weight(results);
            }
            addBytes(size);
        } finally {
            offering.unlock();
        }
        producers.signal(); // the turn may have come to one that waits
        return true;
    }

    private void addBytes(long delta) {
        if (delta != 0) {
            bytes.addAndGet(delta);
        }
    }

    private boolean fits(Batch results, long size) {
        long ready = ready();
        long freeBytes = budget.ofLink() - heldBytes.get();
        boolean inTurn = !ordered || results.ticket == turn;
        return (inTurn && (results.remaining() == 0 || (ready == 0 && freeBytes >= 0)))
                || (ready + outOfOrderWeight + weight(results) <= capacity && bytes.get() + size <= freeBytes);
    }

    /** An empty batch that is set aside takes memory too. */
    private static int weight(Batch results) {
        return Math.max(1, results.remaining());
    }

    private void appendInTurn(Batch results) {
        long next = turn + results.span;
        append(results);
        for (Batch due = outOfOrder.remove(next); due != null; due = outOfOrder.remove(next)) {
            outOfOrderWeight = outOfOrderWeight - weight(due);
            append(due);
            next += due.span;
        }
        turn = next;
    }

    private void append(Batch results) {
        int count = results.remaining();
        if (count > 0) {
            batches.add(results);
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
    void wakeProducers() {
        producers.wakeAll();
    }

    @Override
    public int available(int max) {
        return (int) Math.min(max, ready());
    }

    @Override
    public void fill(Batch batch, int max, long maxBytes, boolean metered) {
        long taken = 0;
        for (int wanted = available(max); wanted > 0; ) {
            Batch oldest = Objects.requireNonNull(batches.peek());
            int fitting = oldest.countWithin(wanted, maxBytes == ByteBudget.UNLIMITED ? maxBytes : maxBytes - taken);
            int count = Math.max(fitting, batch.size == 0 ? 1 : 0);
            if (count == 0) {
                break;
            }
            long size = oldest.bytesOf(oldest.position, oldest.position + count);
            oldest.moveTo(batch, count);
            if (oldest.remaining() == 0) {
                batches.remove();
            }
            addBytes(-size);
            removed.add(count);
            taken += size;
            wanted -= count;
        }
        producers.signal();
    }

    @Override
    public long delay(int count) {
        long ready = ready();
        return ready >= count || (ready > 0 && congested) ? 0 : Waiters.FOREVER;
    }

    @Override
    public Waiters waiters() {
        return consumers;
    }

    @Override
    public TokenSource tokens() {
        return tokens;
    }

    @Override
    public Holds holds() {
        return (count, size) -> {
            held.addAndGet(count);
            if (size != 0) {
                heldBytes.addAndGet(size);
                producers.signal();
            }
        };
    }

    @Override
    public void drainTo(Batch into) {
        offering.lock();
        try {
            outOfOrder.values().forEach(this::append);
            outOfOrder.clear();
            outOfOrderWeight = 0;
            turn = 0;
        } finally {
            offering.unlock();
        }
        fill(into, (int) ready(), false);
    }
}
