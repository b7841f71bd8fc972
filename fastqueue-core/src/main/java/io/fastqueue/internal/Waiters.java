package io.fastqueue.internal;

import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The threads that are parked on one side of a queue, and the protocol that wakes them.
 *
 * <p><b>One leader at a time.</b> {@link #signal()} wakes the first waiter that can go on, and makes it the leader.
 * While there is a leader, signals do nothing, so a stream of pushes pays for one wake-up and not for one each. When
 * the leader leaves or parks again it signals in its turn, so waiters wake in a chain for as long as there is work. As
 * in {@code DelayQueue}, a waiter that only needs time to pass, as for a token, sleeps on a timer as the leader, and
 * the others need no timers.
 *
 * <p><b>Naps.</b> A nap is the short timed sleep that {@link WaitStrategy} chooses in a steady stream. Signals also do
 * nothing while a thread naps, since its timer will wake it. A nap counts until the attempt after it is over, and the
 * last thread to end one signals. Up to two nap at once. With only one, that thread would have to wake a second each
 * time that it took an element, because its handler might block.
 *
 * <p><b>No lost wake-up.</b> A signaller changes the queue and then reads {@code armed}. A waiter that parks, ends a
 * nap or stops being the leader writes {@code armed} and then reads the queue. At least one of the two sees the other:
 * {@code armed} is volatile, and the queue's accesses must be volatile too, or keep the contract of {@link Store}. The
 * same holds for {@code woken}: a waiter clears it under the lock before it looks at the queue, a waker sets it under
 * the lock before it unparks, and an unpark that comes before the park leaves a permit.
 */
public final class Waiters {

    /** A timeout that never ends. As a delay, it means that time alone will not help the waiter: it needs a signal. */
    public static final long FOREVER = Long.MAX_VALUE;

    private static final int MAX_NAPPERS = 2;

    static {
        // Initialises OutOfLine and Backoff now. That allocates, so it could fail after a push or pop has taken effect.
        boolean unused = OutOfLine.call(Backoff::maySpin) && OutOfLine.apply(n -> n, 0) == 0;
    }

    private final WaitStrategy strategy;
    private final BooleanSupplier anyChance;
    private final OutOfLine.Call<RuntimeException> wakeLeader = this::wakeLeader;
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable Waiter first;
    private @Nullable Waiter last;
    private @Nullable Waiter leader;
    private int nappers;

    /** Whether a signal is wanted: someone is parked, and there is neither a leader nor a napper. */
    private volatile boolean armed;

    private volatile boolean ignoresAnyChance;

    /**
     * Creates an empty set of waiters.
     *
     * @param anyChance a quick test, such as "the queue is not empty", that is false only if no waiter can go on. A
     *     signal then skips the lock and the walk through the waiters.
     * @param position the number of elements that this side has moved so far
     * @param slack how many elements the other side could move before it needs this one; with 0 nobody naps
     */
    public Waiters(BooleanSupplier anyChance, LongSupplier position, LongSupplier slack) {
        this.strategy = new WaitStrategy(position, slack, System.nanoTime());
        this.anyChance = anyChance;
    }

    /**
     * Begins a wait of the current thread, after a first attempt has failed.
     *
     * @param delay the nanoseconds until this waiter can go on: 0 for now, or {@link #FOREVER}. Any thread may ask.
     */
    public Waiter begin(long timeoutNanos, LongSupplier delay) {
        return new Waiter(this, strategy, timeoutNanos, delay);
    }

    /**
     * Switches the {@code anyChance} test off for good. Workers with keyed lanes need that, since they may have work
     * while the queue is empty.
     */
    public void ignoreAnyChance() {
        ignoresAnyChance = true;
    }

    /** Says that these are producers, who may nap for longer while the queue has a long backlog. */
    public void allowLongNaps() {
        strategy.allowLongNaps();
    }

    /** Call after a change that may let a waiter go on. */
    public void signal() {
        if (armed) {
            OutOfLine.call(wakeLeader);
        }
    }

    /** Like {@link #signal()}, but also wakes a leader that sleeps on a timer, as after a refund of tokens. */
    public void signalNow() {
        lock();
        try {
            if (leader != null) {
                wake(leader);
            }
        } finally {
            lock.unlock();
        }
        signal();
    }

    private static void wake(Waiter waiter) {
        waiter.woken = true;
        LockSupport.unpark(waiter.thread);
    }

    /** Makes the first waiter that needs no further signal the leader, and wakes it. Returns false if there is none. */
    private boolean wakeLeader() {
        if (!ignoresAnyChance && !anyChance.getAsBoolean()) {
            return false;
        }
        Waiter chosen;
        lock();
        try {
            chosen = armed ? first : null;
            while (chosen != null && chosen.delay.getAsLong() == FOREVER) {
                chosen = chosen.next;
            }
            if (chosen == null) {
                return false;
            }
            leader = chosen;
            chosen.woken = true;
            chosen.signalledAt = System.nanoTime();
            armed = false;
        } finally {
            lock.unlock();
        }
        LockSupport.unpark(chosen.thread);
        return true;
    }

    /** Makes every parked waiter look again, after a change to the rules such as a new limit or a close. */
    public void wakeAll() {
        lock();
        try {
            for (Waiter waiter = first; waiter != null; waiter = waiter.next) {
                wake(waiter);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Holds signals back until {@link #endNap()}. Returns false, and does nothing, if enough threads nap already. */
    boolean beginNap() {
        return addNappers(1);
    }

    /** Sends the signal that a nap has held back. */
    void endNap() {
        addNappers(-1);
        signal();
    }

    private boolean addNappers(int delta) {
        lock();
        try {
            if (nappers + delta > MAX_NAPPERS) {
                return false;
            }
            nappers += delta;
            rearm();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Parks for at most {@code nanos}, unless the waiter can go on. It may return early for no reason. */
    void park(Waiter waiter, long nanos) {
        boolean wasLeader = update(waiter, true);
        long due = waiter.isCancelled() ? 0 : waiter.delay.getAsLong();
        if (due != 0 && due != FOREVER && becomeLeader(waiter)) {
            nanos = Math.min(nanos, due);
        } else if (wasLeader) {
            signal(); // signals were dropped while it was the leader, and its own attempt may yet fail
        }
        // A lock taken above may have used up the thread's permit, so the wake-up is also read from a field.
        if (due == 0 || waiter.woken) {
            return;
        }
        waiter.slept = true;
        if (nanos > FOREVER / 2) {
            LockSupport.park(this);
        } else {
            LockSupport.parkNanos(this, nanos);
        }
    }

    /** Ends a wait that has parked, and passes the wake-up on if there is more to do. */
    void leave(Waiter waiter) {
        update(waiter, false);
        signal();
    }

    private boolean becomeLeader(Waiter waiter) {
        lock();
        try {
            if (leader == null) {
                leader = waiter;
                armed = false;
            }
            return leader == waiter;
        } finally {
            lock.unlock();
        }
    }

    /** Lists or unlists a waiter. Returns whether it was the leader, which it no longer is. */
    private boolean update(Waiter waiter, boolean listed) {
        lock();
        try {
            if (!listed) {
                unlink(waiter);
            } else if (!waiter.listed) {
                link(waiter);
            }
            waiter.listed = listed;
            waiter.woken = false;
            boolean wasLeader = leader == waiter;
            if (wasLeader) {
                leader = null;
            }
            rearm();
            return wasLeader;
        } finally {
            lock.unlock();
        }
    }

    /**
     * Takes the lock even if memory has run out. On Java 17 a contended lock allocates, and a thread that failed here
     * would stay a napper or the leader, and hold back every later signal.
     */
    private void lock() {
        try {
            lock.lock();
        } catch (OutOfMemoryError e) {
            for (int round = 0; !lock.tryLock(); round++) {
                Backoff.pause(round);
            }
        }
    }

    private void rearm() {
        armed = first != null && leader == null && nappers == 0;
    }

    private void link(Waiter waiter) {
        waiter.previous = last;
        if (last == null) {
            first = waiter;
        } else {
            last.next = waiter;
        }
        last = waiter;
    }

    private void unlink(Waiter waiter) {
        if (waiter.previous == null) {
            first = waiter.next;
        } else {
            waiter.previous.next = waiter.next;
        }
        if (waiter.next == null) {
            last = waiter.previous;
        } else {
            waiter.next.previous = waiter.previous;
        }
    }
}
