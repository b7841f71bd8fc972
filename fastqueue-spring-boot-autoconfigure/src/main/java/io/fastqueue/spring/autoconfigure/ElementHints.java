package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.properties.PropertyBinder;
import io.fastqueue.spring.listener.QueueListener;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.MethodIntrospector.MetadataLookup;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Tells a native image which of the application's own classes fastqueue reaches by reflection: the elements, which are
 * written as JSON and measured as dead letters, what keys read of them, and the classes that properties name.
 */
final class ElementHints implements BeanFactoryInitializationAotProcessor {

    @Override
    public @Nullable BeanFactoryInitializationAotContribution processAheadOfTime(
            ConfigurableListableBeanFactory beans) {
        if (!beans.containsBeanDefinition(DeclaredQueues.BEAN_NAME)) {
            return null;
        }
        return (generation, code) ->
                register(generation.getRuntimeHints().reflection(), (DefaultListableBeanFactory) beans);
    }

    private static void register(ReflectionHints hints, DefaultListableBeanFactory beans) {
        Environment environment = beans.getBean(Environment.class);
        ClassLoader loader = beans.getBeanClassLoader();
        PropertyBinder properties = new PropertyBinder(environment);
        Stream.of("type", "retry.not-on")
                .flatMap(key -> properties.valuesOf(key).stream())
                .flatMap(names -> Stream.of(StringUtils.tokenizeToStringArray(names, ",<>")))
                .filter(name -> ClassUtils.isPresent(name, loader))
                .forEach(name -> hints.registerType(ClassUtils.resolveClassName(name, loader)));

        MonitoredQueues queues = new MonitoredQueues(beans, UnaryOperator.identity());
        List<ResolvableType> elements =
                new ArrayList<>(queues.names().stream().map(queues::elementType).toList());
        List<String> keys = new ArrayList<>(properties.valuesOf("key"));
        MetadataLookup<QueueListener> lookup =
                method -> AnnotatedElementUtils.findMergedAnnotation(method, QueueListener.class);
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> bean =
                    beans.getMergedBeanDefinition(name).getResolvableType().toClass();
            MethodIntrospector.selectMethods(bean, lookup).forEach((method, listener) -> {
                registerInInterfaces(hints, bean, method);
                keys.add(environment.resolvePlaceholders(listener.key()));
                if (method.getParameterCount() > 0) {
                    elements.add(ResolvableType.forMethodParameter(method, 0, bean));
                }
            });
        }

        BindingReflectionHintsRegistrar binding = new BindingReflectionHintsRegistrar();
        elements.stream().flatMap(KeyHints::classesIn).forEach(element -> {
            binding.registerReflectionHints(hints, element);
            Stream.of(element.getMethods()) // a Kotlin value class has this one
                    .filter(method -> method.getName().equals("unbox-impl"))
                    .forEach(method -> hints.registerMethod(method, ExecutableMode.INVOKE));
        });
        keys.forEach(key -> KeyHints.register(hints, key, elements, loader));
    }

    /** A JDK proxy is called through its interface. The annotation's {@code @Reflective} covers the method itself. */
    private static void registerInInterfaces(ReflectionHints hints, Class<?> bean, Method listener) {
        ClassUtils.getAllInterfacesForClassAsSet(bean).stream()
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(method -> method.getName().equals(listener.getName()))
                .forEach(method -> hints.registerMethod(method, ExecutableMode.INVOKE));
    }
}
