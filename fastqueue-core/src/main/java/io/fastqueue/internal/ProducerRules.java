package io.fastqueue.internal;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a framework knows of the threads that push to a queue.
 *
 * @param transactions their transactions, or null if every push takes effect at once
 * @param mayBlock whether the current thread may wait for room under {@code BLOCK}, which an event loop may not
 * @param handOver takes the items of a commit that the queue could not take, as after a close. Each is an element, or an
 *     {@link Envelope} round one.
 */
public record ProducerRules(
        @Nullable Transactions transactions, BooleanSupplier mayBlock, Consumer<List<Object>> handOver) {
    /** The rules of a queue outside any framework. */
    public static final ProducerRules NONE = new ProducerRules(null, () -> true, items -> {});

    /** Puts a queue under these rules, before other threads can see it. */
    public void applyTo(Consumable queue) {
        queue.setProducerRules(this);
    }

    /** Pushes by the queue's overflow policy, whatever transaction is open. */
    public static boolean pushAtOnce(Consumable queue, Object element) {
        return queue.pushAtOnce(element);
    }
}
