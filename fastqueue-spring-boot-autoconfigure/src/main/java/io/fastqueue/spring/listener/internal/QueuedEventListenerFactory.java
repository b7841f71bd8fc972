package io.fastqueue.spring.listener.internal;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.producer.Producers;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Leftover;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ApplicationListenerMethodAdapter;
import org.springframework.context.event.EventListenerFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes the application listener of an event listener method that is also a {@link QueueListener}. That listener only
 * pushes; the queue's workers call the method, as they do any other.
 */
public final class QueuedEventListenerFactory implements EventListenerFactory, Ordered {

    /** By name, since spring-tx may be absent. */
    private static final String TRANSACTIONAL = "org.springframework.transaction.event.TransactionalEventListener";

    private final DefaultListableBeanFactory beans;
    private final Predicate<String> followsTransactions;
    private final BiConsumer<String, List<Leftover<?>>> handOver;

    /**
     * Creates the factory. Both functions take a queue's bean name.
     *
     * @param followsTransactions whether a push waits for its transaction's commit
     * @param handOver takes the events that stay out of the queue when no publisher can be told
     */
    public QueuedEventListenerFactory(
            DefaultListableBeanFactory beans,
            Predicate<String> followsTransactions,
            BiConsumer<String, List<Leftover<?>>> handOver) {
        this.beans = beans;
        this.followsTransactions = followsTransactions;
        this.handOver = handOver;
    }

    /**
     * Comes before Spring's factory for transactional listeners, which refuses most {@code @Transactional} methods. On a
     * worker they are safe, since there is no finished transaction for them to join.
     */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean supportsMethod(Method method) {
        return AnnotatedElementUtils.hasAnnotation(method, QueueListener.class);
    }

    @Override
    public ApplicationListener<?> createApplicationListener(String beanName, Class<?> type, Method method) {
        MergedAnnotations annotations =
                MergedAnnotations.from(AopUtils.getMostSpecificMethod(method, type), SearchStrategy.TYPE_HIERARCHY);
        String written = annotations.get(QueueListener.class).getString("value");
        String name = beans.canonicalName(Objects.requireNonNullElse(beans.resolveEmbeddedValue(written), ""));
        // Looked up at the first event, so that a wrong name is reported as it is for any listener.
        EventQueue queue = new EventQueue(
                name,
                SingletonSupplier.of(() -> beans.getBean(name, IQueue.class)),
                left -> handOver.accept(name, List.of(left)));
        if (annotations.isPresent(TRANSACTIONAL)) {
            return new QueuedTransactionalEventListener(
                    beanName, type, method, queue, () -> followsTransactions.test(name));
        }
        return new ApplicationListenerMethodAdapter(beanName, type, method) {
            /** As with {@code @Async}, the method gets the event whatever becomes of the publisher's transaction. */
            @Override
            public void processEvent(ApplicationEvent event) {
                if (shouldHandle(event)) {
                    Producers.outsideTransaction(() -> queue.push(event, resolveArguments(event)));
                }
            }

            /** The push stays on the publisher's thread, which must hear of a refusal. */
            @Override
            public boolean supportsAsyncExecution() {
                return false;
            }
        };
    }
}
