package io.fastqueue.spring.internal.properties;

import io.fastqueue.spring.internal.Beans;
import io.fastqueue.spring.internal.QueueConfigurationException;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;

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
        String problem = "There is no " + type.getSimpleName() + " bean named '" + name + "'.";
        if (!beans.containsBean(name)) {
            throw QueueConfigurationException.of(
                    property, problem + " There is no bean named '" + name + "' at all.", action);
        }
        Object bean = beans.getBean(name);
        if (!type.isInstance(bean)) {
            throw QueueConfigurationException.of(
                    property, problem + " The bean of that name is not a " + type.getSimpleName() + ".", action);
        }
        Class<?> taken = Beans.typeArgument(beans, name, type);
        if (input != null && !taken.isAssignableFrom(input)) {
            throw QueueConfigurationException.of(
                    property,
                    "The bean '" + name + "' takes a " + taken.getTypeName() + ", not a " + input.getSimpleName() + ".",
                    action);
        }
        return type.cast(bean);
    }
}
