package io.fastqueue.spring.internal;

import io.fastqueue.worker.Handler;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Calls users' methods through method handles, which the JVM compiles to direct calls once they are hot, and which wrap
 * no exception. Unlike {@code LambdaMetafactory}, they also reach the classes of another loader, such as DevTools'.
 */
public final class Handles {

    /** The type of a handle that reads a value from an object. */
    static final MethodType READER = MethodType.genericMethodType(1);

    private Handles() {}

    static MethodHandle of(Method method) {
        ReflectionUtils.makeAccessible(method);
        try {
            return MethodHandles.lookup().unreflect(method).asFixedArity();
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("Cannot call " + method, e);
        }
    }

    static MethodHandle of(Field field) {
        ReflectionUtils.makeAccessible(field);
        try {
            return MethodHandles.lookup().unreflectGetter(field);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("Cannot read " + field, e);
        }
    }

    /** Returns what calls a method of a bean that takes one argument. */
    public static Handler<Object> handler(Object bean, Method method) {
        MethodHandle call = of(method).bindTo(bean).asType(READER);
        return input -> invoke(call, input);
    }

    static Function<Object, @Nullable Object> function(MethodHandle reader) {
        return input -> invoke(reader, input);
    }

    private static @Nullable Object invoke(MethodHandle handle, Object input) {
        try {
            return (Object) handle.invokeExact(input);
        } catch (Throwable thrown) {
            throw Handles.<RuntimeException>rethrow(thrown);
        }
    }

    /** Throws anything as it is. The workers catch every Throwable. */
    @SuppressWarnings("unchecked")
    private static <E extends Throwable> RuntimeException rethrow(Throwable thrown) throws E {
        throw (E) thrown;
    }
}
