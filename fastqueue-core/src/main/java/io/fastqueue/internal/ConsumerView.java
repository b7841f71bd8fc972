package io.fastqueue.internal;

import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What workers need of a queue beyond {@code IQueue}.
 *
 * @param elements its elements, with their sizes and envelopes
 * @param tokens its rate limit, which a retry pays without taking an element
 * @param waiters its waiting consumers, whom a push signals
 * @param holds the count of the elements that workers keep waiting
 * @param clock the nanosecond clock of its rate limit
 * @param capture what captures a thread's {@code PushContext}, or null if no context travels with the elements
 */
public record ConsumerView(
        ElementSource elements,
        TokenSource tokens,
        Waiters waiters,
        Holds holds,
        LongSupplier clock,
        @Nullable Supplier<?> capture) {

    /** Returns the view of a queue. */
    public static ConsumerView of(Consumable queue) {
        return queue.consumerView();
    }

    /** Returns this view with another {@code capture}. */
    public ConsumerView capturing(@Nullable Supplier<?> other) {
        return new ConsumerView(elements, tokens, waiters, holds, clock, other);
    }
}
