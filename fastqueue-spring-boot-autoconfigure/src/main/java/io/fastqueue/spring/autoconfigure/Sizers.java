package io.fastqueue.spring.autoconfigure;

import io.fastqueue.ByteSized;
import io.fastqueue.Sizes;
import io.fastqueue.spring.internal.Beans;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Chooses the function that measures a declared queue's elements. */
final class Sizers {

    private Sizers() {}

    /** Returns the queue's {@code sizer} bean or else the built-in sizes, having checked that they suit its type. */
    static ToLongFunction<Object> of(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        String sizer = queue.properties().sizer();
        return sizer == null ? builtIn(queue) : bean(queue, sizer, beans);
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

    @SuppressWarnings(
            "unchecked") // Checked here when the queue has a type, and otherwise by the sizer's cast at each push.
    private static ToLongFunction<Object> bean(
            QueueDeclaration queue, String name, ConfigurableListableBeanFactory beans) {
        Class<?> type = queue.elementClass();
        String action = "Set it to the name of a ToLongFunction<" + (type == null ? "T" : type.getTypeName())
                + "> bean that returns an element's size in bytes.";
        if (!beans.containsBean(name)) {
            throw queue.invalid("sizer", "There is no bean named '" + name + "'.", action);
        }
        if (!(beans.getBean(name) instanceof ToLongFunction<?> sizer)) {
            throw queue.invalid("sizer", "The bean '" + name + "' is not a ToLongFunction.", action);
        }
        Class<?> measured = Beans.typeArgument(beans, name, ToLongFunction.class);
        if (type != null && !ClassUtils.isAssignable(measured, type)) {
            throw queue.invalid(
                    "sizer",
                    "The bean '" + name + "' measures a " + measured.getTypeName() + ", but the queue '" + queue.name()
                            + "' holds a " + type.getTypeName() + ".",
                    action);
        }
        return (ToLongFunction<Object>) sizer;
    }
}
