package io.fastqueue.internal;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * The pushes of one open transaction, to any queues, in the order in which they were made. One thread uses it at a time.
 */
public final class Transaction {
    /** Elements that a queue has accepted, and keeps from its consumers. It ends with exactly one of the last three calls. */
    public interface Reservation {
        /** Writes the elements to their queue's {@link PushJournal}, or throws. */
        void prepare();

        /** Lets the consumers have the elements. Those that the queue can no longer take go to {@code left}. */
        void commit(Map<ProducerRules, List<Object>> left);

        void rollBack();

        /** Like {@link #rollBack}, but the elements go to {@code left}. */
        void abandon(Map<ProducerRules, List<Object>> left);
    }

    private final List<Reservation> reservations = new ArrayList<>();
    private boolean prepared;

    /** Returns what a push throws when it can get no room before a commit. The problem begins the message. */
    public static IllegalStateException outgrown(String problem, String queue, int capacity, long maxBytes) {
        return new IllegalStateException(problem + " queue '" + queue + "' (" + capacity + " elements"
                + (maxBytes == 0 ? "" : ", " + maxBytes + " bytes")
                + "), and consumers cannot make room before a commit."
                + " Commit more often, enlarge the queue, or set transactional: false on it.");
    }

    public void add(Reservation reservation) {
        if (prepared) {
            reservation.prepare();
        }
        reservations.add(reservation);
    }

    /**
     * Stores the pushes to durable queues, and from now on each as it is made. It must be called before the commit can take
     * effect. If it throws, the transaction has to roll back.
     */
    public void prepare() {
        if (!prepared) {
            prepared = true;
            reservations.forEach(Reservation::prepare);
        }
    }

    /** Returns a mark for {@link #rollBackTo}. It is 0 while nothing is pushed. */
    public int savepoint() {
        return reservations.size();
    }

    /** Undoes the pushes that were made after a savepoint. */
    public void rollBackTo(int savepoint) {
        while (reservations.size() > savepoint) {
            reservations.remove(reservations.size() - 1).rollBack();
        }
    }

    /** Lets the consumers have all that was pushed, and hands over what a queue can no longer take. */
    public void commit() {
        end(Reservation::commit, false);
    }

    /** Ends a transaction of unknown outcome: the consumers get nothing, and all that was pushed is handed over. */
    public void abandon() {
        end(Reservation::abandon, true);
    }

    private void end(BiConsumer<Reservation, Map<ProducerRules, List<Object>>> ending, boolean inDoubt) {
        Map<ProducerRules, List<Object>> left = new LinkedHashMap<>();
        reservations.forEach(reservation -> ending.accept(reservation, left));
        reservations.clear();
        handOver(left.entrySet().iterator(), inDoubt);
    }

    /** Gives every queue its turn, whatever an earlier one throws. */
    private static void handOver(Iterator<Map.Entry<ProducerRules, List<Object>>> queues, boolean inDoubt) {
        if (queues.hasNext()) {
            Map.Entry<ProducerRules, List<Object>> queue = queues.next();
            try {
                queue.getKey()
                        .handOver()
                        .accept(queue.getValue(), inDoubt, queue.getKey().hasJournal());
            } finally {
                handOver(queues, inDoubt);
            }
        }
    }
}
