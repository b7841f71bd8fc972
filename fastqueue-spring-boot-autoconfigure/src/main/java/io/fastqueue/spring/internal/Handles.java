package io.fastqueue.spring.internal;

import io.fastqueue.worker.Handler;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.BiFunction;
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

    /** Returns the handle of a method, whatever its visibility. */
    public static MethodHandle of(Method method) {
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

    /** Adapts a handle of one argument to a handler, which drops the result. */
    public static Handler<Object> handler(MethodHandle handle) {
        MethodHandle call = handle.asType(READER);
        return input -> invoke(call, input);
    }

    /** Adapts a handle of one argument to a function. */
    public static Function<Object, @Nullable Object> function(MethodHandle handle) {
        MethodHandle call = handle.asType(READER);
        return input -> invoke(call, input);
    }

    /** Adapts a handle of two arguments to a function. */
    public static BiFunction<Object, Object, @Nullable Object> biFunction(MethodHandle handle) {
        MethodHandle call = handle.asType(MethodType.genericMethodType(2));
        return (first, second) -> {
            try {
                return (Object) call.invokeExact(first, second);
            } catch (Throwable thrown) {
                throw Handles.<RuntimeException>rethrow(thrown);
            }
        };
    }

    private static @Nullable Object invoke(MethodHandle handle, Object input) {
        try {
            return (Object) handle.invokeExact(input);
        } catch (Throwable thrown) {
            throw Handles.<RuntimeException>rethrow(thrown);
        }
    }

    /** Throws even a checked exception without wrapping it. The workers catch every Throwable. */
    @SuppressWarnings("unchecked")
    public static <E extends Throwable> RuntimeException rethrow(Throwable thrown) throws E {
        throw (E) thrown;
    }
}
