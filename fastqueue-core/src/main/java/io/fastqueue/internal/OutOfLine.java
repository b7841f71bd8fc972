package io.fastqueue.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.function.IntUnaryOperator;

/**
 * Keeps a slow path, or the work on a whole batch, out of its caller's compiled code.
 *
 * <p>The JIT inlines every call that has been made a few hundred times, so it would copy all of waiting into the user's
 * loop, and compile that again whenever a wait first takes a new branch. On busy cores each compilation takes up to a
 * second. Meanwhile the loop runs as profiling code, whose counters the threads share, at a tenth of its speed. The
 * JDK's {@code @DontInline} is not open to libraries, but the JIT cannot see through a handle that is not a constant.
 */
@SuppressWarnings("FieldCanBeFinal")
public final class OutOfLine {

    /** A slow path. */
    interface Call<E extends Exception> {
        boolean run() throws E;
    }

    private static final int MIN_BATCH = 32;

    // Not final, or they would be constants.
    private static MethodHandle run = find(Call.class, "run", MethodType.methodType(boolean.class));
    private static MethodHandle apply =
            find(IntUnaryOperator.class, "applyAsInt", MethodType.methodType(int.class, int.class));

    private OutOfLine() {}

    @SuppressWarnings("unchecked") // the call throws nothing else
    static <E extends Exception> boolean call(Call<E> call) throws E {
        try {
            return (boolean) run.invokeExact(call);
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            throw (E) e;
        }
    }

    /** Does the work on a batch out of line, unless the batch is so short that the call would show. */
    public static int applyToBatch(IntUnaryOperator work, int length) {
        return length < MIN_BATCH ? work.applyAsInt(length) : apply(work, length);
    }

    static int apply(IntUnaryOperator function, int argument) {
        try {
            return (int) apply.invokeExact(function, argument);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new UndeclaredThrowableException(e);
        }
    }

    private static MethodHandle find(Class<?> owner, String name, MethodType type) {
        try {
            return MethodHandles.lookup().findVirtual(owner, name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }
}
