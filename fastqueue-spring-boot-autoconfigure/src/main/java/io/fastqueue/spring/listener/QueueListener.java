package io.fastqueue.spring.listener;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Has a bean's method consume a queue. The method takes an element or a {@code List} of them. It is called through the
 * bean's proxy, by workers that the queue's {@code listener.*} properties describe. What it throws is retried as
 * configured, and then kept with the element as a dead letter.
 *
 * <p>The method returns {@code void}, or else finishes later: the worker waits for a {@code CompletionStage}, a reactive
 * type such as {@code Mono}, or a Kotlin {@code suspend fun}, and an interrupt cancels it.
 *
 * <p>On an {@code @EventListener} or {@code @TransactionalEventListener} method, this takes the place of {@code @Async}:
 * the events go through the queue. One that the queue refuses is a {@link
 * org.springframework.core.task.TaskRejectedException} for its publisher.
 *
 * <h2>Methods</h2>
 *
 * <ul>
 *   <li>If the elements are lists themselves, set the queue's {@code type} to {@code java.util.List}. A {@code List<X>}
 *       parameter is then one element, and a {@code List<List<X>>} is a batch.
 *   <li>If the bean comes from a lazy {@code @Bean} method, that method's declared return type must be the class that has this
 *       annotation.
 *   <li>A {@code suspend fun} needs {@code kotlinx-coroutines-core}. If its bean has a proxy, it also needs {@code
 *       kotlinx-coroutines-reactor} and {@code kotlin-reflect}. A parameter of a value class needs {@code kotlin-reflect} too.
 *   <li>A cancelled future does not say when its work has ended, so work that ignores the cancellation can overlap the next call
 *       for the same key. Only a {@code suspend fun} of a bean without a proxy keeps its key until the work has really ended.
 * </ul>
 *
 * <h2>Events</h2>
 *
 * <p>{@code @Order} decides when the event is pushed, relative to the event's other listeners. However, a commit pushes all its
 * queued events before it calls any after-commit listener that has no queue.
 *
 * <p>In the following cases the event is pushed only when the transaction has completed, so a refusal cannot be thrown to the
 * publisher. The refusal is logged, and the event is published in a {@link LeftoverEvent}.
 *
 * <ul>
 *   <li>The transaction has rolled back.
 *   <li>The transaction is reactive, or is a JTA transaction that Spring has joined but did not begin.
 *   <li>The event could not be pushed before the commit, and the transaction manager is not a bean.
 *   <li>The event was published from an {@code afterCommit} callback.
 * </ul>
 *
 * @see QueueListeners
 * @see LeftoverEvent
 */
@Documented
@Reflective
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface QueueListener {

    /**
     * The name of the queue bean, which may hold {@code ${placeholders}}. A queue has one listener at most.
     *
     * @return the name, or an alias of it
     */
    String value();

    /**
     * A SpEL expression on the element, such as {@code accountId}, which may hold {@code ${placeholders}}. Elements with
     * equal keys are handled in order, retries included, while different keys run in parallel.
     *
     * @return the expression, or an empty string to use the queue's {@code key}, if it has one
     */
    String key() default "";
}
