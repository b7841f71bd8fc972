package io.fastqueue.spring.internal.properties;

import io.fastqueue.spring.internal.QueueConfigurationException;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.ResolvableType;

/**
 * The name of a bean, as the value of a key such as {@code sizer} or {@code recoverer}.
 *
 * @param property the property that an error blames
 */
public record BeanReference(String name, ConfigurationProperty property) {

    /**
     * Returns the bean, or throws a {@link QueueConfigurationException} if it is missing or has another type.
     *
     * @param input for a function, the class of what it will be called with, if that is known
     */
    public <T> T resolve(ConfigurableListableBeanFactory beans, Class<T> type, @Nullable Class<?> input) {
        String action = "Set it to the name of a " + type.getName() + " bean"
                + (input == null ? "." : " that takes a " + input.getTypeName() + ".");
        Object bean = beans.containsBean(name) ? beans.getBean(name) : null;
        if (bean == null || !type.isInstance(bean)) {
            String problem = "There is no " + type.getSimpleName() + " bean named '" + name + "'. ";
            String found = bean == null
                    ? "There is no bean named '" + name + "' at all."
                    : "The bean of that name is not a " + type.getSimpleName() + ".";
            throw QueueConfigurationException.of(property, problem + found, action);
        }
        ResolvableType declared = beans.containsBeanDefinition(name)
                ? beans.getMergedBeanDefinition(name).getResolvableType()
                : ResolvableType.forInstance(bean);
        Class<?> taken = declared.as(type).getGeneric().toClass();
        if (input != null && !taken.isAssignableFrom(input)) {
            String problem =
                    "The bean '" + name + "' takes a " + taken.getTypeName() + ", not a " + input.getSimpleName() + ".";
            throw QueueConfigurationException.of(property, problem, action);
        }
        return type.cast(bean);
    }
}
