package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.listener.QueueListener;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.MethodIntrospector.MetadataLookup;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;

/** Finds the {@link QueueListener} methods of a context. */
public final class ListenerScanner {

    private static final Log log = LogFactory.getLog(ListenerScanner.class);

    private ListenerScanner() {}

    /** Returns the methods, in the order of their beans. Of the lazy beans, it creates those that have one. */
    public static List<ListenerMethod> scan(ConfigurableListableBeanFactory beans) {
        return Arrays.stream(beans.getBeanNamesForType(Object.class, true, false))
                .filter(name -> !annotated(typeOf(name, beans)).isEmpty())
                .map(name -> ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name)
                .distinct()
                .flatMap(name -> methodsOf(name, beans))
                .toList();
    }

    /**
     * Returns the element type that a queue's listener method takes, or null if it has no such method. If the queue has a
     * {@code declared} type, the result is of that class, and may add its type arguments. This creates no bean, since the
     * listener's bean may be waiting for the queue.
     */
    public static @Nullable ResolvableType elementType(
            String queue, @Nullable ResolvableType declared, ConfigurableListableBeanFactory beans) {
        List<String> names = Stream.concat(Stream.of(queue), Stream.of(beans.getAliases(queue)))
                .toList();
        return Stream.of(beans.getBeanNamesForType(Object.class, true, false))
                .map(bean -> beans.containsSingleton(bean) ? typeOf(bean, beans) : beans.getType(bean, false))
                .flatMap(owner -> annotated(owner).entrySet().stream()
                        .filter(found -> found.getKey().getParameterCount() > 0
                                && names.contains(beans.resolveEmbeddedValue(
                                        found.getValue().value())))
                        .map(found -> ResolvableType.forMethodParameter(found.getKey(), 0, owner)))
                .flatMap(parameter -> ListenerMethod.mayBeBatch(parameter)
                        ? Stream.of(parameter.as(Iterable.class).getGeneric(), parameter)
                        : Stream.of(parameter))
                .limit(declared == null ? 1 : Long.MAX_VALUE)
                .filter(type ->
                        declared == null ? type.toClass() != Object.class : type.toClass() == declared.toClass())
                .findFirst()
                .orElse(null);
    }

    private static @Nullable Class<?> typeOf(String name, ConfigurableListableBeanFactory beans) {
        Object singleton = beans.getSingleton(name);
        return singleton == null || singleton instanceof FactoryBean
                ? beans.getType(name, false)
                : AopProxyUtils.ultimateTargetClass(singleton);
    }

    private static Stream<ListenerMethod> methodsOf(String name, ConfigurableListableBeanFactory beans) {
        Object bean = beans.getBean(name);
        Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
        return annotated(type).entrySet().stream()
                .map(found -> new ListenerMethod(
                        name, bean, type, found.getKey(), found.getValue(), beans::resolveEmbeddedValue));
    }

    /** Skips the same classes as Spring's search for event listeners, so that no event is queued for a method without workers. */
    private static boolean isSpringInfrastructure(Class<?> type) {
        return type.getName().startsWith("org.springframework.")
                && !AnnotatedElementUtils.isAnnotated(ClassUtils.getUserClass(type), Component.class);
    }

    private static Map<Method, QueueListener> annotated(@Nullable Class<?> type) {
        if (type == null
                || isSpringInfrastructure(type)
                || !AnnotationUtils.isCandidateClass(type, QueueListener.class)) {
            return Map.of();
        }
        MetadataLookup<QueueListener> lookup =
                method -> AnnotatedElementUtils.findMergedAnnotation(method, QueueListener.class);
        try {
            return MethodIntrospector.selectMethods(type, lookup);
        } catch (IllegalStateException e) {
            // A library's bean may have methods that mention an absent optional dependency.
            log.debug("Cannot look for listeners in " + type.getName(), e);
            return Map.of();
        }
    }
}
