package io.fastqueue.spring.internal;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/** Inspects the beans that properties refer to by name, such as a sizer or a recoverer. */
public final class Beans {

    private Beans() {}

    /** Returns the type argument with which a bean implements an interface, or {@code Object} if that is unknown. */
    public static Class<?> typeArgument(ConfigurableListableBeanFactory beans, String name, Class<?> genericInterface) {
        ResolvableType type = beans.containsBeanDefinition(name)
                ? beans.getMergedBeanDefinition(name).getResolvableType()
                : ResolvableType.forInstance(beans.getBean(name));
        return type.as(genericInterface).getGeneric().toClass();
    }
}
