package io.fastqueue.internal;

import java.util.HashMap;
import java.util.Map;

/**
 * What one thread has pushed beyond the bounds of full queues, because it was in a transaction.
 *
 * <p>A thread that waited for room there would keep its database connection. Enough of them would take the whole pool, and
 * starve the consumer that has to make the room. So the push goes in at once, and the thread waits before it begins its next
 * transaction, when it holds nothing.
 *
 * <p>Two limits keep a queue bounded. A thread that has overdrawn by an eighth of a queue is making a bulk load, and waits in
 * its transaction after all. And threads that never begin a second transaction never wait, so their pushes throw once a queue
 * holds twice its bounds.
 */
public final class Overdraft {
    /** How many times its bounds a queue may hold. */
    public static final int QUEUE_LIMIT = 2;

    private static final double THREAD_LIMIT = 1.0 / 8;

    private final Map<Object, Runnable> waitsByQueue = new HashMap<>();
    private double used;

    /** Returns what a push throws when its queue has reached the {@link #QUEUE_LIMIT}. */
    public static IllegalStateException exceeded(String queue) {
        return new IllegalStateException("Queue '" + queue + "' holds twice its bounds. The push cannot wait for"
                + " room inside its transaction, because the consumer may need that database connection."
                + " Accept less work at once, or enlarge the queue.");
    }

    /** The same for a key that has reached the limit. */
    public static IllegalStateException keyExceeded(String queue) {
        return new IllegalStateException(
                "A key of queue '" + queue + "' holds twice its limit. The push cannot wait for room inside its"
                        + " transaction, because the consumer may need that database connection. Fix what holds"
                        + " that key up, discard its elements, or raise max-per-key.");
    }

    public boolean isUsedUp() {
        return used >= THREAD_LIMIT;
    }

    /** Notes a push that takes some fraction of a queue's bounds, and how to wait until that queue has room again. */
    public void add(Object queue, double fraction, Runnable awaitRoom) {
        used += fraction;
        waitsByQueue.put(queue, awaitRoom);
    }

    /** Waits for room in each queue that was overdrawn. */
    public void repay() {
        waitsByQueue.values().forEach(Runnable::run);
    }
}
