package io.fastqueue.internal;

import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What workers need of a queue beyond {@code IQueue}.
 *
 * @param elements its elements, with their sizes and envelopes
 * @param tokens its rate limit, which a retry pays without taking an element
 * @param waiters its waiting consumers, whom a push signals
 * @param capture what captures a thread's {@code PushContext}, or null if no context travels with the elements
 * @param workers the threads that consume it. They never block on a push to it, as they would wait for themselves.
 */
public record ConsumerView(
        ElementSource elements,
        TokenSource tokens,
        Waiters waiters,
        @Nullable Supplier<?> capture,
        Set<Thread> workers) {

    /** Returns the view of a queue. */
    public static ConsumerView of(Consumable queue) {
        return queue.consumerView();
    }
}
