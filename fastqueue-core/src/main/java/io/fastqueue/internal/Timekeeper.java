package io.fastqueue.internal;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that watches the time for all queues: for retries and delayed pushes that fall due, and calls that take too long. It runs
 * while any {@link Alarm} is enabled. Unlike a {@code ScheduledExecutorService} it allocates nothing to wait, so a full
 * heap costs it no alarm.
 */
public final class Timekeeper {

    private static final long RETRY_AFTER_FAULT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MAX_SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);

    /** Written under the class's monitor. */
    private static volatile Alarm[] enabled = {};

    private static volatile @Nullable Thread thread;

    private Timekeeper() {}

    /** A task that says itself when it is next to run. */
    public static final class Alarm {

        private final LongSupplier task;
        private volatile boolean rung = true;

        /** Only the timekeeper's thread uses it. */
        private long dueAt;

        /** Takes a task that does not block, and returns the nanoseconds until its next run. */
        public Alarm(LongSupplier task) {
            this.task = task;
        }

        public void setEnabled(boolean enable) {
            Timekeeper.setEnabled(this, enable);
            ring();
        }

        /** Has the task run soon, whenever it was due. */
        public void ring() {
            rung = true;
            LockSupport.unpark(thread);
        }

        /** Runs the task if it is due, and returns the nanoseconds until it next is. */
        private long poll() {
            if (rung || dueAt - System.nanoTime() <= 0) {
                rung = false;
                long delay = RETRY_AFTER_FAULT_NANOS;
                try {
                    delay = Math.min(task.getAsLong(), MAX_SLEEP_NANOS);
                } catch (RuntimeException | Error ignored) {
                    // Memory has run out, most likely, so there is no way to report it either.
                }
                dueAt = System.nanoTime() + delay;
            }
            return dueAt - System.nanoTime();
        }

        private boolean isRung() {
            return rung;
        }
    }

    private static synchronized void setEnabled(Alarm alarm, boolean enable) {
        enabled = Stream.concat(
                        Arrays.stream(enabled).filter(other -> !other.equals(alarm)),
                        enable ? Stream.of(alarm) : Stream.empty())
                .toArray(Alarm[]::new);
        if (enable && thread == null) {
            Thread started = new Thread(null, Timekeeper::run, "fastqueue-timekeeper", 0, false);
            started.setDaemon(true);
            started.setContextClassLoader(Timekeeper.class.getClassLoader());
            started.start();
            thread = started;
        }
    }

    private static synchronized boolean goesOn() {
        if (enabled.length == 0) {
            thread = null;
        }
        return enabled.length > 0;
    }

    private static void run() {
        while (goesOn()) {
            Alarm[] alarms = enabled;
            long sleep = MAX_SLEEP_NANOS;
            for (Alarm alarm : alarms) {
                sleep = Math.min(sleep, alarm.poll());
            }
            // A task that waited for a lock may have consumed the unpark of a ring, so the flags are read again.
            for (Alarm alarm : alarms) {
                sleep = alarm.isRung() ? 0 : sleep;
            }
            if (alarms == enabled && alarms.length > 0 && !Thread.interrupted()) {
                LockSupport.parkNanos(sleep);
            }
        }
    }
}
