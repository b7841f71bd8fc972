package io.fastqueue.worker.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * Tells the workers of a pool whether to run, pause or halt. A stop gives the pool new workers and a new control. The old
 * control stays halted, so a stuck worker that returns does nothing.
 */
final class RunControl {

    enum RunState {
        RUN,
        PAUSE,
        HALT
    }

    private final Lock lock;
    private final Condition changed;

    private volatile RunState state = RunState.HALT;
    private volatile boolean draining;

    /** Takes the pool's lock. */
    RunControl(Lock lock) {
        this.lock = lock;
        this.changed = lock.newCondition();
    }

    /** The caller holds the lock, and afterwards wakes the workers that wait for elements, tokens or room. */
    void set(RunState state, boolean draining) {
        this.draining = draining;
        this.state = state;
        changed.signalAll();
    }

    boolean isRunning() {
        return state == RunState.RUN;
    }

    boolean isHalted() {
        return state == RunState.HALT;
    }

    /** Returns whether a shutdown is under way, so that lingering would only waste its time. */
    boolean isDraining() {
        return draining;
    }

    /** Holds the current thread during a pause. Returns false if it is to end. */
    boolean awaitRun(Seat seat) {
        lock.lock();
        try {
            while (state == RunState.PAUSE) {
                changed.awaitUninterruptibly();
            }
            if (isHalted()) {
                seat.live = false;
            }
            return isRunning();
        } finally {
            lock.unlock();
        }
    }

    /** Sleeps. Only a halt cuts that short. */
    void sleep(Duration time) {
        long start = System.nanoTime();
        long nanos = TimeUnit.NANOSECONDS.convert(time);
        lock.lock();
        try {
            for (long left = nanos; left > 0 && !isHalted(); left = nanos - (System.nanoTime() - start)) {
                try {
                    changed.awaitNanos(left);
                } catch (InterruptedException expected) {
                    // The flag may be one that a failed call left.
                }
            }
        } finally {
            lock.unlock();
        }
    }
}
