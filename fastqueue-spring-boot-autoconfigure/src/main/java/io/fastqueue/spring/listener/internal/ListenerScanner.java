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
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;

/** Finds the {@link QueueListener} methods of a context. Of the lazy beans, it creates those that have one. */
public final class ListenerScanner {

    private static final Log log = LogFactory.getLog(ListenerScanner.class);

    private ListenerScanner() {}

    /** Returns the methods, in the order of their beans. */
    public static List<ListenerMethod> scan(ConfigurableListableBeanFactory beans) {
        return Arrays.stream(beans.getBeanNamesForType(Object.class, true, false))
                .filter(name -> !annotated(typeOf(name, beans)).isEmpty())
                .map(name -> ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name)
                .distinct()
                .flatMap(name -> methodsOf(name, beans))
                .toList();
    }

    static @Nullable Class<?> typeOf(String name, ConfigurableListableBeanFactory beans) {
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

    /** The rule by which Spring looks for event listeners, so that no event is queued for a method that is passed over. */
    private static boolean isSpringsOwn(Class<?> type) {
        return type.getName().startsWith("org.springframework.")
                && !AnnotatedElementUtils.isAnnotated(ClassUtils.getUserClass(type), Component.class);
    }

    static Map<Method, QueueListener> annotated(@Nullable Class<?> type) {
        if (type == null || isSpringsOwn(type) || !AnnotationUtils.isCandidateClass(type, QueueListener.class)) {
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
