package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.Handles;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Optional;
import kotlin.jvm.JvmClassMappingKt;
import kotlin.reflect.KClass;
import kotlin.reflect.KFunction;
import kotlin.reflect.full.KCallables;
import kotlin.reflect.jvm.ReflectJvmMapping;
import org.springframework.util.ClassUtils;

/**
 * Kotlin value classes as parameters. A queue holds instances of the class, while the compiled method mostly takes the
 * value inside, and only Kotlin's reflection knows the class.
 */
final class ValueClasses {

    private ValueClasses() {}

    /** Returns the class of a method's first parameter, if that is a value class. */
    static Optional<Class<?>> ofParameter(Method method) {
        KFunction<?> function = ReflectJvmMapping.getKotlinFunction(method);
        if (function == null) {
            return Optional.empty();
        }
        return KCallables.getValueParameters(function).stream()
                .findFirst()
                .map(parameter -> parameter.getType().getClassifier() instanceof KClass<?> type && type.isValue()
                        ? JvmClassMappingKt.getJavaClass(type)
                        : null);
    }

    /** Returns a handle that takes an instance of the value class as its first argument. */
    static MethodHandle unboxing(MethodHandle method, Class<?> valueClass) {
        Class<?> compiled = method.type().parameterType(0);
        if (compiled == valueClass) { // as for a nullable one that wraps a primitive
            return method;
        }
        MethodHandle unbox = Handles.of(ClassUtils.getMethod(valueClass, "unbox-impl"));
        return MethodHandles.filterArguments(method, 0, unbox.asType(MethodType.methodType(compiled, valueClass)));
    }
}
