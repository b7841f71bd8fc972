package io.fastqueue.spring.internal.producer;

import io.fastqueue.IQueue;
import io.fastqueue.internal.HandOver;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** Puts declared queues under the {@link ProducerRules} that the libraries on the class path call for. */
public final class Producers {
    private static final ThreadLocal<@Nullable Boolean> IGNORES_TRANSACTION = new ThreadLocal<>();

    private final ProducerRules rules;

    /** Must be made before any transaction manager of the context is. */
    public Producers(ConfigurableListableBeanFactory beans) {
        ClassLoader loader = Producers.class.getClassLoader();
        BooleanSupplier mayBlock = ClassUtils.isPresent("reactor.core.scheduler.Schedulers", loader)
                ? () -> !Schedulers.isInNonBlockingThread()
                : () -> true;
        this.rules = ClassUtils.isPresent("org.springframework.transaction.TransactionManager", loader)
                ? SpringTransactions.install(beans, mayBlock)
                : new ProducerRules(null, mayBlock, ProducerRules.NONE.handOver());
    }

    /**
     * Applies the rules to a queue of this library.
     *
     * @param handOver takes the elements of a transaction that commits after the queue has closed, or whose outcome is
     *     unknown, and whether the queue keeps them as dead letters
     */
    public void govern(IQueue<?> queue, boolean transactional, BiConsumer<List<Leftover<?>>, Boolean> handOver) {
        HandOver ofItems = (items, inDoubt, kept) -> {
            Leftover.Kind kind = inDoubt ? Leftover.Kind.IN_DOUBT : Leftover.Kind.BACKLOG;
            List<Leftover<?>> left = items.stream()
                    .<Leftover<?>>map(item -> Leftovers.of(item, kind, queue.name()))
                    .toList();
            handOver.accept(left, kept);
        };
        BackedQueue.applyRules(
                (BackedQueue) queue,
                new ProducerRules(
                        transactional ? rules.transactions() : null,
                        rules.mayBlock(),
                        rules.overdraft(),
                        ofItems,
                        rules.journal()));
    }

    /** Makes a push that takes effect at once, whatever transaction is open. It may go through a decorator. */
    public static void outsideTransaction(Runnable push) {
        IGNORES_TRANSACTION.set(true);
        try {
            push.run();
        } finally {
            IGNORES_TRANSACTION.remove();
        }
    }

    static boolean ignoresTransaction() {
        return IGNORES_TRANSACTION.get() != null;
    }

    /** Runs work that blocks: on this thread, unless that is an event loop. */
    public void runBlocking(Runnable work) {
        if (rules.mayBlock().getAsBoolean()) {
            work.run();
        } else {
            Schedulers.boundedElastic().schedule(work);
        }
    }
}
