package io.fastqueue.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Keeps a slow path out of its caller's compiled code.
 *
 * <p>The JIT inlines every call that has been made a few hundred times, so it would copy all of waiting into the user's
 * loop, and compile that again whenever a wait first takes a new branch. On busy cores each compilation takes up to a
 * second. Meanwhile the loop runs as profiling code, whose counters the threads share, at a tenth of its speed. The
 * JDK's {@code @DontInline} is not open to libraries, but the JIT cannot see through a handle that is not a constant.
 */
final class OutOfLine {

    /** A slow path. */
    interface Call<E extends Exception> {
        boolean run() throws E;
    }

    @SuppressWarnings("FieldCanBeFinal") // a final one would be a constant
    private static MethodHandle run = findRun();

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

    private static MethodHandle findRun() {
        try {
            return MethodHandles.lookup().findVirtual(Call.class, "run", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Call.run", e);
        }
    }
}
