package io.fastqueue.spring.listener;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Has a bean's method consume a queue. The method returns {@code void} and takes an element or a {@code List} of them.
 * It is called through the bean's proxy, by workers that the queue's {@code listener.*} properties describe. What it
 * throws is retried as configured, and then kept with the element as a dead letter.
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
     * A SpEL expression on the element, such as {@code accountId}. Elements with equal keys are handled in order, retries
     * included, while different keys run in parallel.
     *
     * @return the expression, or an empty string for no key
     */
    String key() default "";
}
