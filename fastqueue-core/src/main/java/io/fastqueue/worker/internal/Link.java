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
import org.jctools.queues.varhandle.SpscUnboundedVarHandleArrayQueue;

/**
 * The bounded queue between two stages. Whole batches cross it, and the next stage splits or joins them as it takes.
 *
 * <p><b>Shape.</b> Each side holds a lock once per batch, to order results or to share them out, so what lies between is
 * a single-producer, single-consumer queue. Its bound is in elements and is kept here.
 *
 * <p><b>Order.</b> Results that are ahead of their turn are set aside until it comes, and count against the bound. They
 * could fill the link, so the batch whose turn it is always gets in when the next stage has nothing else. That also
 * admits a batch larger than the link, which a {@code flatMap} can make.
 *
 * <p><b>Memory ordering.</b> JCTools publishes the batches. Each side then adds to its count atomically and signals, as
 * {@link Waiters} requires; the next stage takes no more than the count, so it never finds the queue short.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // written under a lock
final class Link implements Input, Downstream {

    private static final int CHUNK_SIZE = 64;

    private final String stage;
    private final int capacity;
    private final boolean ordered;
    private final Queue<Batch> batches = new SpscUnboundedVarHandleArrayQueue<>(CHUNK_SIZE);
    private final Cursor added = new Cursor();
    private final Cursor removed = new Cursor();
    private final Waiters consumers = new Waiters(() -> ready() > 0, removed::position, this::capacity);
    private final Waiters producers = new Waiters(() -> ready() <= capacity() / 2, added::position, this::ready);

    private final AtomicInteger held = new AtomicInteger();

    // Written under the offering lock.
    private final Mutex offering = new Mutex();
    private final Map<Long, Batch> outOfOrder = new TreeMap<>();
    private volatile long outOfOrderWeight;
    private volatile long turn;

    /** Takes the name of the stage after it, and whether results must be put back in the order of their tickets. */
    Link(String stage, int capacity, boolean ordered) {
        this.stage = stage;
        this.capacity = capacity;
        this.ordered = ordered;
    }

    @Override
    public int capacity() {
        return capacity;
    }

    @Override
    public String stage() {
        return stage;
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

    private long ready() {
        long taken = removed.position();
        return added.position() - taken;
    }

    @Override
    public boolean offer(long ticket, Batch results) {
        results.trim(); // the bound is in elements, and a filter may leave one in a batch made for thousands
        offering.lock();
        try {
            if (!fits(ticket, results)) {
                return false;
            }
            if (!ordered) {
                append(results);
            } else if (ticket == turn) {
                appendInTurn(results);
            } else {
                outOfOrder.put(ticket, results);
                outOfOrderWeight = outOfOrderWeight + weight(results);
            }
        } finally {
            offering.unlock();
        }
        consumers.signal();
        producers.signal(); // the turn may have come to one that waits
        return true;
    }

    private boolean fits(long ticket, Batch results) {
        long ready = ready();
        boolean inTurn = !ordered || ticket == turn;
        return (inTurn && (ready == 0 || results.remaining() == 0))
                || ready + outOfOrderWeight + weight(results) <= capacity;
    }

    /** An empty batch that is set aside takes memory too. */
    private static int weight(Batch results) {
        return Math.max(1, results.remaining());
    }

    private void appendInTurn(Batch results) {
        long next = turn + 1;
        append(results);
        for (Batch due = outOfOrder.remove(next); due != null; due = outOfOrder.remove(next)) {
            outOfOrderWeight = outOfOrderWeight - weight(due);
            append(due);
            next++;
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
    @Override
    public Waiter awaitRoom(long ticket, Batch results) {
        return producers.begin(
                Waiters.FOREVER, () -> ready() <= capacity / 2 && fits(ticket, results) ? 0 : Waiters.FOREVER);
    }

    @Override
    public void wakeProducers() {
        producers.wakeAll();
    }

    @Override
    public int available(int max) {
        return (int) Math.min(max, ready());
    }

    @Override
    public void fill(Batch batch, int max, boolean metered) {
        for (int wanted = available(max); wanted > 0; ) {
            Batch oldest = Objects.requireNonNull(batches.peek());
            int count = Math.min(wanted, oldest.remaining());
            oldest.moveTo(batch, count);
            if (oldest.remaining() == 0) {
                batches.remove();
            }
            removed.add(count);
            wanted -= count;
        }
        producers.signal();
    }

    @Override
    public long delay(int count) {
        return ready() > 0 ? 0 : Waiters.FOREVER;
    }

    @Override
    public Waiters waiters() {
        return consumers;
    }

    @Override
    public TokenSource tokens() {
        return TokenSource.UNLIMITED;
    }

    @Override
    public Holds holds() {
        return (count, bytes) -> held.addAndGet(count);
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
