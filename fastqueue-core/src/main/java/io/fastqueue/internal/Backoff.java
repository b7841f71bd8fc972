package io.fastqueue.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

/**
 * The wait for another thread that is in the middle of a call, and so will send no signal: the winner of a race, the
 * holder of a lock, or a producer that has claimed a slot and not yet written it.
 *
 * <p>The first pause is a spin, which lets the other thread finish, or run a streak of calls on a warm cache line. If
 * that is not enough, the other thread has lost its core or is flat out, and this one's core is better used elsewhere.
 * So further pauses are naps that grow to about a millisecond. {@link WaitStrategy} says why they are not yields.
 */
public final class Backoff {

    private static final int ROUNDS_PER_DOUBLING = 4;
    private static final int MAX_DOUBLINGS = 6;
    private static final boolean MULTICORE = Runtime.getRuntime().availableProcessors() > 1;
    private static final MethodHandle IS_VIRTUAL = isVirtualHandle();

    /** A constant, so that no pause has to allocate. */
    private static final IntUnaryOperator PAUSE = Backoff::spinOrNap;

    private Backoff() {}

    /** Pauses before another attempt. A call counts its rounds from 0. */
    public static void pause(int round) {
        OutOfLine.apply(PAUSE, round);
    }

    private static int spinOrNap(int round) {
        if (round == 0 && MULTICORE) {
            spin(WaitStrategy.PAUSE_NANOS);
            return round;
        }
        boolean interrupted = Thread.interrupted(); // or the nap would end at once
        if (interrupted) {
            LockSupport.parkNanos(1); // uses up the permit that an interrupt leaves, which would end it too
        }
        LockSupport.parkNanos(WaitStrategy.NAP_NANOS << Math.min(round / ROUNDS_PER_DOUBLING, MAX_DOUBLINGS));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return round;
    }

    /**
     * Returns whether this thread may spin for one that is not known to be running. On a single core or a virtual thread,
     * that could hold up the very thread that it waits for.
     */
    static boolean maySpin() {
        try {
            return MULTICORE && !(boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("Thread.isVirtual", e);
        }
    }

    /** Spins by the clock, since the length of {@link Thread#onSpinWait} differs tenfold between processors. */
    static void spin(long nanos) {
        long start = System.nanoTime();
        do {
            Thread.onSpinWait();
        } while (System.nanoTime() - start < nanos);
    }

    private static MethodHandle isVirtualHandle() {
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException beforeJava19) {
            return MethodHandles.dropArguments(MethodHandles.constant(boolean.class, false), 0, Thread.class);
        }
    }
}
