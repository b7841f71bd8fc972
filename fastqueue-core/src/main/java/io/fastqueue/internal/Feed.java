package io.fastqueue.internal;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the worker loop needs of a queue beyond {@code IQueue}: envelopes, tokens apart from elements, and waiters. */
public interface Feed {

    /** A queue that workers can consume. */
    interface Source {
        /** Not API. Returns the workers' view of this queue. */
        Feed feed();
    }

    /** Returns {@code min(max, size)}. On the heels of a fast stream it first lets microseconds pass. */
    int available(int max);

    /**
     * Moves up to {@code max} items, still in their envelopes, to the start of {@code into}, and returns their number.
     *
     * @param sizes takes their sizes in bytes, if given
     * @param metered whether to charge tokens now; if not, the caller charges them later with {@link #charge}
     */
    int take(@Nullable Object[] into, long @Nullable [] sizes, int max, boolean metered);

    /** Returns whether the queue has ever had a byte budget. Until then all sizes are 0. */
    boolean isMeasured();

    /** Returns what captures a thread's {@code PushContext}, or null if no context travels with the elements. */
    @Nullable
    Supplier<?> capture();

    /** Takes {@code min(max, burst)} tokens. If there are fewer, it takes those if {@code partly}, or else none. */
    int charge(int max, boolean partly);

    /** Returns the nanoseconds until {@code count} elements and their tokens are there, or all that the limits allow. */
    long delay(int count);

    /** Returns the nanoseconds until {@code min(count, burst)} tokens are there. */
    long tokenDelay(int count);

    /** Begins a wait among the queue's consumers, whom pushes wake. */
    Waiter await(long timeoutNanos, LongSupplier delay);

    /** Wakes a consumer that can go on, as a push would. */
    void nudge();

    /** Says that workers keep elements of their own, so that a waiting one may be able to go on while this is empty. */
    void expectHeldElements();

    /** Begins a wait for {@code count} tokens alone. */
    Waiter awaitTokens(int count);

    /** Makes every waiting consumer look again. */
    void wakeAll();

    /** Shows each evicted element to {@code watcher}, which runs under a lock and must neither block nor throw. */
    void onEviction(Consumer<Object> watcher);

    /** Says whether the current thread consumes this queue. While it does, its pushes do not block on the queue. */
    void consuming(boolean consuming);
}
