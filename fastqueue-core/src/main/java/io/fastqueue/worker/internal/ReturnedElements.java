package io.fastqueue.worker.internal;

import io.fastqueue.internal.TokenSource;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What workers have given back of their {@linkplain Portion portions}. It keeps its tickets, and goes before everything else,
 * the lowest ticket first. So the worker that brings the turn of an ordered {@link Link} to these elements is free to take
 * them, even if all others wait for that turn. The {@link Dispatcher}'s lock guards all but {@link #delay} and {@link #isEmpty}.
 */
final class ReturnedElements {
    private final PriorityQueue<Batch> batches = new PriorityQueue<>(Comparator.comparingLong(batch -> batch.ticket));
    private final TokenSource tokens;
    private final LongSupplier clock;
    private volatile @Nullable Batch first;

    ReturnedElements(TokenSource tokens, LongSupplier clock) {
        this.tokens = tokens;
        this.clock = clock;
    }

    /** Takes what remains of a batch, which then ends at its position. */
    void add(Batch batch) {
        Batch rest = batch.copyTo(new Batch(batch.remaining()), batch.remaining());
        rest.ticket = batch.ticket + batch.position;
        rest.paidAt = batch.paidAt;
        batches.add(rest);
        batch.truncate(batch.position);
        first = batches.peek();
    }

    boolean isEmpty() {
        return first == null;
    }

    /** Returns the nanoseconds until some can be taken. */
    long delay() {
        Batch next = first;
        return next != null && mustPay(next) ? tokens.delay(1) : 0;
    }

    private boolean mustPay(Batch batch) {
        return tokens.isLimited() && Portion.hasStaleTokens(batch, clock);
    }

    /** Fills an empty batch with one of some equal shares of the first elements, as far as there are tokens. */
    void fill(Batch batch, int max, int shares) {
        Batch next = batches.element();
        int count = Math.min(max, (next.remaining() - 1) / shares + 1);
        batch.paidAt = next.paidAt;
        if (mustPay(next)) {
            count = tokens.take(count, true);
            batch.paidAt = clock.getAsLong();
        }
        next.moveTo(batch, count);
        batch.ticket = next.ticket;
        next.ticket += count; // it stays the lowest, since no other batch has a ticket within its range
        if (next.remaining() == 0) {
            batches.remove();
            first = batches.peek();
        }
    }

    /** Removes and returns all of them. */
    List<Batch> drain() {
        List<Batch> all = List.copyOf(batches);
        batches.clear();
        first = null;
        return all;
    }
}
