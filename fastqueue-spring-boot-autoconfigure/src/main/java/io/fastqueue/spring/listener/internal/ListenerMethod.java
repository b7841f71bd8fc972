package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.Handles;
import io.fastqueue.spring.internal.KeyExpression;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Handler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A {@link QueueListener} method of a bean: checks it against its queue, and works out how to call it. */
public record ListenerMethod(
        String beanName, Object bean, Class<?> beanClass, Method method, QueueListener annotation) {

    /** How workers call a method. */
    public record Call(
            Handler<Object> handler, boolean takesBatches, Optional<Function<Object, @Nullable Object>> key) {}

    /** Returns the call for a queue of {@code held} elements, a type that need not be known, or fails the start-up. */
    public Call bind(String queue, ResolvableType held) {
        checkSignature();
        ResolvableType parameter = ResolvableType.forMethodParameter(method, 0, beanClass);
        boolean known = held.toClass() != Object.class;
        ResolvableType item = parameter.as(Iterable.class).getGeneric();
        boolean batches = Iterable.class.isAssignableFrom(parameter.toClass())
                && parameter.toClass().isAssignableFrom(List.class);
        if (batches && known && accepts(parameter, held)) {
            // The elements are lists themselves, so only a list of such lists is a batch.
            batches = item.toClass() != Object.class && accepts(item, held);
        }
        ResolvableType element = batches ? item : parameter;
        if (known && !accepts(element, held)) {
            throw invalid(
                    "The queue '" + queue + "' holds " + held + ", but the method takes " + parameter + ".",
                    "Let it take that type or a List of it, or correct the queue's type.");
        }
        return new Call(
                Handles.handler(bean, throughProxy()), batches, key(known && !element.hasGenerics() ? held : element));
    }

    private static boolean accepts(ResolvableType parameter, ResolvableType held) {
        return ClassUtils.isAssignable(parameter.toClass(), held.toClass())
                && (!parameter.hasGenerics()
                        || parameter.hasUnresolvableGenerics()
                        || held.hasUnresolvableGenerics()
                        || parameter.isAssignableFrom(held));
    }

    private void checkSignature() {
        if (method.getParameterCount() != 1 || Modifier.isStatic(method.getModifiers())) {
            throw invalid(
                    "A listener must be an instance method with one parameter.",
                    "Let it take an element, or a List of elements.");
        }
        String finish = " Finish the work before returning, and set listener.concurrency to do more at once.";
        if (method.getReturnType() != void.class) {
            throw invalid(
                    "The method returns a " + method.getReturnType().getTypeName()
                            + ", which nothing would read or wait for.",
                    "Let it return void." + finish);
        }
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class)) {
            throw invalid(
                    "The method is @Async, so its elements would count as handled before they are.",
                    "Remove @Async." + finish);
        }
    }

    /** Returns the proxy's own version of the method. Any other would skip the advice and see a proxy's empty fields. */
    private Method throughProxy() {
        if (!AopUtils.isAopProxy(bean)) {
            return method;
        }
        if (AopUtils.isJdkDynamicProxy(bean)) {
            return Arrays.stream(bean.getClass().getInterfaces())
                    .flatMap(type -> Arrays.stream(type.getMethods()))
                    .filter(declared ->
                            AopUtils.getMostSpecificMethod(declared, beanClass).equals(method))
                    .findFirst()
                    .orElseThrow(() -> invalid(
                            "The bean's proxy has only the methods of its interfaces.",
                            "Declare the method in one of them, or set spring.aop.proxy-target-class to true."));
        }
        Method override = ReflectionUtils.findMethod(bean.getClass(), method.getName(), method.getParameterTypes());
        if (override == null || override.getDeclaringClass() != bean.getClass()) {
            throw invalid("The bean's proxy cannot override the method.", "Make it public, and not final.");
        }
        return override;
    }

    private Optional<Function<Object, @Nullable Object>> key(ResolvableType element) {
        if (annotation.key().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(KeyExpression.compile(
                annotation.key(),
                element,
                beanClass.getClassLoader(),
                problem -> invalid(
                        "The key \"" + annotation.key() + "\" cannot work: " + problem,
                        "Write a SpEL expression on the element, such as accountId or customer.id.")));
    }

    /** Returns a start-up failure that names this method. */
    public QueueConfigurationException invalid(String problem, String action) {
        return new QueueConfigurationException(problem + "\n\n    Listener: " + this, action);
    }

    @Override
    public String toString() {
        return ClassUtils.getQualifiedMethodName(method, ClassUtils.getUserClass(beanClass)) + " of bean '" + beanName
                + "'";
    }
}
