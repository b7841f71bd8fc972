package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.Handles;
import io.fastqueue.spring.internal.KeyExpression;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Handler;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringValueResolver;

/** A {@link QueueListener} method of a bean: checks it against its queue, and works out how to call it. */
public record ListenerMethod(
        String beanName,
        Object bean,
        Class<?> beanClass,
        Method method,
        QueueListener annotation,
        StringValueResolver placeholders) {

    /** How workers call a method. */
    public record Call(
            Handler<Object> handler, boolean takesBatches, Optional<Function<Object, @Nullable Object>> key) {}

    /** Checks the method against a queue whose elements are of type {@code held}, which may be unknown, and returns how to call it. */
    public Call bind(String queue, ResolvableType held) {
        Optional<EventSignature> events = EventSignature.of(this);
        checkSignature(events.isPresent());
        Optional<Class<?>> valueClass = valueClass();
        ResolvableType parameter = parameterCount() == 0
                ? events.orElseThrow().commonType()
                : valueClass.map(ResolvableType::forClass).orElseGet(this::declaredParameter);
        boolean known = held.toClass() != Object.class;
        ResolvableType item = parameter.as(Iterable.class).getGeneric();
        boolean batches = parameterCount() > 0 && mayBeBatch(parameter);
        if (batches && known && accepts(parameter, held)) {
            // The elements are lists themselves, so only a list of such lists is a batch.
            batches = item.toClass() != Object.class && accepts(item, held);
        }
        ResolvableType element = batches ? item : parameter;
        if (known && parameterCount() > 0 && !accepts(element, held)) {
            throw invalid(
                    "The queue '" + queue + "' holds " + held + ", but the method takes " + parameter + ".",
                    "Let it take that type or a List of it, or correct the queue's type.");
        }
        if (events.isPresent()) {
            events.get().check(queue, held, element, batches);
        }
        return new Call(
                Completions.handler(this, handle(valueClass)),
                batches,
                key(known && !element.hasGenerics() ? held : element));
    }

    static boolean mayBeBatch(ResolvableType parameter) {
        return Iterable.class.isAssignableFrom(parameter.toClass())
                && parameter.toClass().isAssignableFrom(List.class);
    }

    static boolean accepts(ResolvableType parameter, ResolvableType held) {
        return ClassUtils.isAssignable(parameter.toClass(), held.toClass())
                && (!parameter.hasGenerics()
                        || parameter.hasUnresolvableGenerics()
                        || held.hasUnresolvableGenerics()
                        || parameter.isAssignableFrom(held));
    }

    boolean isSuspending() {
        return KotlinDetector.isSuspendingFunction(method);
    }

    /** Leaves out the continuation that Kotlin adds to a {@code suspend fun}. */
    private int parameterCount() {
        return method.getParameterCount() - (isSuspending() ? 1 : 0);
    }

    /** Returns the parameter's type as the JVM has it. */
    ResolvableType declaredParameter() {
        return ResolvableType.forMethodParameter(method, 0, beanClass);
    }

    /** Returns the return type, which a {@code suspend fun} has as the type argument of its continuation. */
    ResolvableType returnType() {
        return isSuspending()
                ? ResolvableType.forMethodParameter(method, parameterCount(), beanClass)
                        .getGeneric()
                : ResolvableType.forMethodReturnType(method, beanClass);
    }

    private void checkSignature(boolean takesEvents) {
        boolean fits = parameterCount() == 1 || (parameterCount() == 0 && takesEvents);
        if (!fits || Modifier.isStatic(method.getModifiers())) {
            throw invalid(
                    "A listener must be an instance method with one parameter.",
                    "Let it take an element, or a List of elements.");
        }
        Class<?> written = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream(Async.class)
                .<Class<?>>map(async -> async.getRoot().getType())
                .findFirst()
                .orElse(Async.class);
        if (written != Async.class) {
            throw invalid(
                    "@" + written.getSimpleName()
                            + " includes @Async, so the method would not run on the queue's workers.",
                    "Write its other annotations in its place. For @ApplicationModuleListener, those are"
                            + " @TransactionalEventListener and @Transactional(propagation = REQUIRES_NEW).");
        }
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class)) {
            throw invalid(
                    "The method is @Async, so it would not run on the queue's workers.",
                    "Remove @Async, and set listener.concurrency to do more at once.");
        }
    }

    /** Returns the Kotlin value class that the method takes. Kotlin marks such a method with a dash in its name. */
    private Optional<Class<?>> valueClass() {
        if (parameterCount() == 0
                || !method.getName().contains("-")
                || !KotlinDetector.isKotlinType(method.getDeclaringClass())) {
            return Optional.empty();
        }
        require("A value class", "kotlin.reflect.full.KClasses", "org.jetbrains.kotlin:kotlin-reflect");
        return ValueClasses.ofParameter(method);
    }

    /** Returns a handle that takes the queue's element or batch, and then the continuation if the method has one. */
    private MethodHandle handle(Optional<Class<?>> valueClass) {
        MethodHandle handle = Handles.of(throughProxy()).bindTo(bean);
        return parameterCount() == 0
                ? MethodHandles.dropArguments(handle, 0, Object.class)
                : valueClass.map(type -> ValueClasses.unboxing(handle, type)).orElse(handle);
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
        String text;
        try {
            text = placeholders.resolveStringValue(annotation.key());
        } catch (IllegalArgumentException e) {
            throw invalidKey(String.valueOf(e.getMessage()));
        }
        if (text == null || text.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(KeyExpression.compile(text, element, beanClass.getClassLoader(), this::invalidKey));
    }

    private QueueConfigurationException invalidKey(String problem) {
        return invalid(
                "The key \"" + annotation.key() + "\" cannot work: " + problem,
                "Write a SpEL expression on the element, such as accountId or customer.id.");
    }

    /** Fails the start-up if an optional library, known by one of its classes, is missing. */
    void require(String feature, String className, String dependency) {
        if (!ClassUtils.isPresent(className, ListenerMethod.class.getClassLoader())) {
            throw invalid(
                    feature + " needs a library that is not on the class path.",
                    "Add the dependency " + dependency + ".");
        }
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
