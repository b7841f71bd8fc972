package io.fastqueue.spring.internal.producer;

import io.fastqueue.IQueue;
import io.fastqueue.internal.HandOver;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** Puts declared queues under the {@link ProducerRules} that the libraries on the class path call for. */
public final class Producers {
    private final @Nullable Transactions transactions;
    private final BooleanSupplier mayBlock;

    /** Must be made before any transaction manager of the context is. */
    public Producers(ConfigurableListableBeanFactory beans) {
        ClassLoader loader = Producers.class.getClassLoader();
        this.transactions = ClassUtils.isPresent("org.springframework.transaction.TransactionManager", loader)
                ? WithSpringTx.transactions(beans)
                : null;
        this.mayBlock = ClassUtils.isPresent("reactor.core.scheduler.Schedulers", loader)
                ? () -> !Schedulers.isInNonBlockingThread()
                : () -> true;
    }

    /**
     * Applies the rules to a queue of this library.
     *
     * @param handOver takes the elements of a transaction that commits after the queue has closed, or whose outcome is
     *     unknown
     */
    public void govern(IQueue<?> queue, boolean transactional, Consumer<List<Leftover<?>>> handOver) {
        HandOver ofItems = (items, inDoubt) -> {
            Leftover.Kind kind = inDoubt ? Leftover.Kind.IN_DOUBT : Leftover.Kind.BACKLOG;
            handOver.accept(items.stream()
                    .<Leftover<?>>map(item -> Leftovers.of(item, kind, queue.name()))
                    .toList());
        };
        BackedQueue.applyRules(
                (BackedQueue) queue, new ProducerRules(transactional ? transactions : null, mayBlock, ofItems));
    }

    /** Runs work that blocks: on this thread, unless that is an event loop. */
    public void runBlocking(Runnable work) {
        if (mayBlock.getAsBoolean()) {
            work.run();
        } else {
            Schedulers.boundedElastic().schedule(work);
        }
    }

    /** Is loaded only if spring-tx is there. */
    private static final class WithSpringTx {
        static Transactions transactions(ConfigurableListableBeanFactory beans) {
            SpringTransactions transactions = new SpringTransactions();
            beans.addBeanPostProcessor(transactions);
            return transactions;
        }
    }
}
