package io.fastqueue.spring.autoconfigure;

import io.fastqueue.ByteSized;
import io.fastqueue.Sizes;
import io.fastqueue.spring.internal.properties.BeanReference;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Chooses the function that measures a declared queue's elements. */
final class Sizers {

    private Sizers() {}

    /** Returns the queue's {@code sizer} bean or else the built-in sizes, having checked that they suit its type. */
    @SuppressWarnings("unchecked") // Checked here if the queue has a type, and otherwise by a cast at each push.
    static ToLongFunction<Object> of(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        String sizer = queue.properties().sizer();
        return sizer == null
                ? builtIn(queue)
                : new BeanReference(sizer, queue.property("sizer"))
                        .resolve(beans, ToLongFunction.class, queue.elementClass());
    }

    private static ToLongFunction<Object> builtIn(QueueDeclaration queue) {
        String remedy = "Set " + queue.key("sizer") + " to the name of a ToLongFunction bean, or implement "
                + ByteSized.class.getName() + ". Only byte[], ByteBuffer and CharSequence need neither.";
        Class<?> type = queue.elementClass();
        if (type != null && queue.properties().maxBytes().toBytes() > 0 && !Sizes.supports(type)) {
            throw queue.invalid("max-bytes", cannotMeasure(queue, type), remedy);
        }
        return element -> {
            try {
                return Sizes.of(element);
            } catch (Sizes.UnknownSizeException e) {
                throw new IllegalArgumentException(cannotMeasure(queue, element.getClass()) + " " + remedy, e);
            }
        };
    }

    private static String cannotMeasure(QueueDeclaration queue, Class<?> type) {
        return "The queue '" + queue.name() + "' has a byte limit, but the size of a " + type.getTypeName()
                + " is unknown.";
    }
}
