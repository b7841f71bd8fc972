package io.fastqueue.testing;

import static org.awaitility.Awaitility.await;

import io.fastqueue.internal.Waiter;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.awaitility.core.ConditionFactory;

/** A call that runs on a thread of its own. */
public final class Call<V> {

    /** A timeout that never expires in a test, so a call that waits this long ends only if it is woken. */
    public static final Duration FOREVER = Duration.ofDays(1);

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final FutureTask<V> task;
    private final Thread thread;

    Call(ThreadFactory threads, Callable<V> body) {
        task = new FutureTask<>(body);
        thread = threads.newThread(task);
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns an Awaitility that looks often and outlasts a loaded machine. */
    public static ConditionFactory eventually() {
        return await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1))
                .pollInSameThread();
    }

    /** Offers the core to another thread, in a loop that polls while there are more threads than cores. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void giveWay() {
        Thread.yield();
    }

    /** Waits for the call to end, and returns or throws what it did. */
    public V result() throws Exception {
        try {
            return task.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Exception thrown) {
                throw thrown;
            }
            throw e;
        } catch (TimeoutException e) {
            AssertionError stuck = new AssertionError("The call is still " + thread.getState() + " here", e);
            stuck.setStackTrace(thread.getStackTrace());
            throw stuck;
        }
    }

    /** Waits until the call has parked, and fails if it ends instead. */
    public Call<V> awaitParked() {
        eventually().failFast("The call ended instead of waiting", task::isDone).until(this::isParked);
        return this;
    }

    public boolean isDone() {
        return task.isDone();
    }

    public Thread thread() {
        return thread;
    }

    public void interrupt() {
        thread.interrupt();
    }

    /** A nap does not count: the call makes another attempt after it, without a signal. */
    private boolean isParked() {
        return isAsleep() && !isNapping() && isAsleep();
    }

    private boolean isNapping() {
        return Arrays.stream(thread.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("io.fastqueue."))
                .limit(1)
                .anyMatch(frame -> frame.getClassName().equals(Waiter.class.getName())
                        && frame.getMethodName().equals("pause"));
    }

    private boolean isAsleep() {
        Thread.State state = thread.getState();
        return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
    }
}
