package io.fastqueue.spring.internal.properties;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The values that a key accepts. A key whose type is an enum needs none: it accepts the constants. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
@interface Allowed {

    /** The accepted forms of a count that cannot be 0. */
    String POSITIVE = "a whole number from 1";

    /** The accepted forms of a switch. */
    String BOOLEAN = "true or false";

    /** The accepted forms of a duration. */
    String DURATION = "a duration of 0 or more, such as 100ms, 20s or 1m";

    /** The accepted forms of a rate. */
    String RATE = "a plain number of elements per second, such as 500 or 0.5, or 0 for no limit";

    /** The accepted forms of a burst. */
    String BURST = "a whole number of elements, such as 50, or 0 for the rate rounded up";

    /** The accepted forms in words, to follow "Set it to". */
    String value();

    /** The smallest number, or number of bytes or seconds. */
    double min() default 0;

    /** The largest number, or number of bytes or seconds. */
    double max() default Double.MAX_VALUE;
}
