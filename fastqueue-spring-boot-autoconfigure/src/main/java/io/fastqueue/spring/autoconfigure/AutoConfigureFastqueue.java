package io.fastqueue.spring.autoconfigure;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/**
 * Brings the declared queues into a test slice such as {@code @WebMvcTest}, and runs the listeners and pipelines of the
 * beans that the slice has.
 *
 * <p>Every queue is in memory, whatever its {@code implementation}. A durable queue's {@code max-bytes} is ignored if
 * only the encoding of its elements could have measured them.
 *
 * <p>The properties may name pipelines, sizers, recoverers and thread factories that the slice lacks. Those keys are ignored.
 * An element whose sizer is missing has the size 0, and one whose recoverer is missing stays a dead letter.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ImportAutoConfiguration({FastqueueAutoConfiguration.class, TestSlice.class})
public @interface AutoConfigureFastqueue {}
