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
     * @return the expression, or an empty string for no key
     */
    String key() default "";
}
