package io.fastqueue.internal;

import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a framework knows of the threads that push to a queue.
 *
 * @param transactions their transactions, or null if every push takes effect at once
 * @param mayBlock whether the current thread may wait for room under {@code BLOCK}, which an event loop may not
 * @param overdraft gives that of the current thread, or null if the thread holds nothing that a consumer may need
 * @param handOver takes the items of a transaction that did not roll back, and that the queue has not taken
 * @param journal keeps the items of a transaction during its commit. A durable queue adds its own.
 */
public record ProducerRules(
        @Nullable Transactions transactions,
        BooleanSupplier mayBlock,
        Supplier<@Nullable Overdraft> overdraft,
        HandOver handOver,
        PushJournal journal) {
    /** The rules of a queue outside any framework. */
    public static final ProducerRules NONE = new ProducerRules(null, () -> true, (items, inDoubt, kept) -> {});

    public ProducerRules(@Nullable Transactions transactions, BooleanSupplier mayBlock, HandOver handOver) {
        this(transactions, mayBlock, () -> null, handOver, PushJournal.NONE);
    }

    public boolean hasJournal() {
        return !journal.equals(PushJournal.NONE);
    }

    public ProducerRules withHandOver(HandOver other) {
        return new ProducerRules(transactions, mayBlock, overdraft, other, journal);
    }

    public ProducerRules withJournal(PushJournal other) {
        return new ProducerRules(transactions, mayBlock, overdraft, handOver, other);
    }
}
