package io.fastqueue.worker.internal;

import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * Tells the workers of a pool whether to run, pause or halt. A stop gives the pool new workers and a new control. The old
 * control stays halted, so a stuck worker that returns does nothing.
 */
public final class RunControl {

    public enum State {
        RUN,
        PAUSE,
        HALT
    }

    private final Lock lock;
    private final Condition changed;

    private volatile State state = State.HALT;
    private volatile boolean draining;

    /** Takes the pool's lock. */
    public RunControl(Lock lock) {
        this.lock = lock;
        this.changed = lock.newCondition();
    }

    /** The caller holds the lock, and afterwards wakes the workers that wait for elements, tokens or room. */
    public void set(State state, boolean draining) {
        this.draining = draining;
        this.state = state;
        changed.signalAll();
    }

    public boolean isRunning() {
        return state == State.RUN;
    }

    public boolean isHalted() {
        return state == State.HALT;
    }

    /** Returns whether a shutdown is under way, so that lingering would only waste its time. */
    public boolean isDraining() {
        return draining;
    }

    /** Holds the current thread during a pause. If the thread is to end, it runs {@code onEnd} under the lock and returns false. */
    public boolean awaitRun(Runnable onEnd) {
        lock.lock();
        try {
            while (state == State.PAUSE) {
                changed.awaitUninterruptibly();
            }
            if (isHalted()) {
                onEnd.run();
            }
            return isRunning();
        } finally {
            lock.unlock();
        }
    }

    /** Sleeps until a {@link System#nanoTime()}. Only a halt cuts that short. */
    public void sleepUntil(long time) {
        lock.lock();
        try {
            for (long left = time - System.nanoTime(); left > 0 && !isHalted(); left = time - System.nanoTime()) {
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
