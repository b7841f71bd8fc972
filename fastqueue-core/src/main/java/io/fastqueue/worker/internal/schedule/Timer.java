package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.Timekeeper;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Attempts;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that a scheduler must do at a later time: retries, and lanes that wait for a token or to be forgotten.
 *
 * <p><b>Slots.</b> A due time is rounded up, by about a millisecond at most, and by less than an eighth of its distance
 * from the last reading of the clock. All that
 * then has one time shares a list. So a stream of retries needs only a few entries in the sorted map, and few alarms
 * ({@code scheduler-retry}).
 *
 * <p><b>No clock on the workers' path.</b> What is due is judged by the last reading of the clock. The {@link Timekeeper}
 * waits for the earliest time that had not come by then. It then sets {@code fired} and wakes a worker, whose next locked
 * section reads the clock. So a waiting retry costs the other elements one volatile read.
 *
 * <p><b>No lost alarm.</b> Every locked section ends with {@link #rearm}, which sets the alarm unless it is already set
 * early enough. An alarm stays set until a section has seen it fire. One that fires needlessly does no harm.
 *
 * <p>The scheduler's lock guards it, except where a method says otherwise.
 */
final class Timer {

    private static final long MAX_SLOT_NANOS = 1 << 20;
    private static final int SLOTS_PER_DELAY = 8;
    private static final long MAX_WIDE_SLOT_NANOS = 1 << 30;
    private static final int WIDE_SLOTS_PER_DELAY = 32;
    private static final long NONE = Long.MAX_VALUE;

    /** The times of the slots count from here, so that they compare as plain numbers. */
    private final long origin = System.nanoTime();

    /** What is scheduled, by slot. No list is empty. */
    private final TreeMap<Long, Ring<Waiting>> slots = new TreeMap<>();

    // The first of those entries.
    private long firstSlot = NONE;
    private Ring<Waiting> firstList = new Ring<>(null);
    private final Timekeeper.Alarm alarm = new Timekeeper.Alarm(this::fireIfDue);
    private final Runnable wakeAWorker;

    private long now = System.nanoTime();
    private boolean armed;

    private volatile long firesAt = now + Attempts.MAX_DELAY_NANOS;
    private volatile boolean fired;

    Timer(Runnable wakeAWorker) {
        this.wakeAWorker = wakeAWorker;
    }

    /** Says whether there are workers to wake. It needs no lock. */
    void setEnabled(boolean enabled) {
        alarm.setEnabled(enabled);
    }

    /** Returns the last reading of the clock, which may be long ago. */
    long lastReading() {
        return now;
    }

    long readClock() {
        now = System.nanoTime();
        return now;
    }

    /** Makes something due at a {@link System#nanoTime()} or a little later, in place of any time that it had. */
    void schedule(Waiting waiting, long dueAt) {
        cancel(waiting);
        scheduleIn(waiting, slotOf(dueAt, Math.min((dueAt - now) / SLOTS_PER_DELAY, MAX_SLOT_NANOS)));
    }

    private long slotOf(long dueAt, long maxWidth) {
        long width = Long.highestOneBit(Math.max(1, maxWidth));
        return (dueAt - origin + width - 1) & -width;
    }

    /**
     * Returns a pool of retries that is due at a {@link System#nanoTime()}, or up to a second later if that is within 3% of
     * the delay. So any number of retries need only some thousand pools.
     */
    DeferredBatch poolFor(long dueAt) {
        long slot = slotOf(dueAt, Math.min((dueAt - readClock()) / WIDE_SLOTS_PER_DELAY, MAX_WIDE_SLOT_NANOS));
        Ring<Waiting> list = slots.get(slot);
        if (list != null && list.first() instanceof DeferredBatch pool && pool.kind == DeferredBatch.Kind.POOLED) {
            return pool;
        }
        DeferredBatch pool = new DeferredBatch(DeferredBatch.Kind.POOLED, List.of());
        scheduleIn(pool, slot);
        return pool;
    }

    private void scheduleIn(Waiting waiting, Long slot) {
        Ring<Waiting> list = slots.computeIfAbsent(slot, time -> new Ring<>(null));
        list.add(waiting.scheduled);
        waiting.slot = slot;
        if (slot < firstSlot) {
            firstSlot = slot;
            firstList = list;
        }
    }

    void cancel(Waiting waiting) {
        boolean isLastOfItsSlot = waiting.scheduled.isAlone();
        waiting.scheduled.leave();
        if (isLastOfItsSlot) {
            slots.remove(waiting.slot);
            Long first = slots.isEmpty() ? null : slots.firstKey();
            firstSlot = first == null ? NONE : first;
            if (first != null) {
                firstList = Objects.requireNonNull(slots.get(first));
            }
        }
    }

    boolean isEmpty() {
        return firstSlot == NONE;
    }

    /** Returns what is scheduled first, due or not, or null if nothing is. */
    @Nullable
    Waiting first() {
        return firstList.first();
    }

    /** Returns what is due first, or null if nothing is due. It stays scheduled until it is cancelled. */
    @Nullable
    Waiting firstDue() {
        return isAnyDue() ? firstList.first() : null;
    }

    boolean isAnyDue() {
        return firstSlot <= now - origin;
    }

    /** Returns whether more may be due than the last locked section has seen. It needs no lock. */
    boolean hasFired() {
        return fired;
    }

    /** Begins a locked section: reads the clock if the alarm has fired. */
    void catchUp() {
        if (fired) {
            fired = false;
            armed = false;
            readClock();
        }
    }

    /** Ends a locked section. Returns whether it has set the alarm, so that the caller must {@link #notifyTimekeeper}. */
    boolean rearm() {
        if (isEmpty() || isAnyDue()) {
            return false; // the section that takes what is due comes here again
        }
        long time = origin + firstSlot;
        if (armed && firesAt - time <= 0) {
            return false;
        }
        armed = true;
        firesAt = time;
        return true;
    }

    /** Tells the timekeeper of the new alarm. That is a system call, so the caller has released the lock. */
    void notifyTimekeeper() {
        alarm.ring();
    }

    /** Runs on the timekeeper's thread, and returns the nanoseconds until it must run again. */
    private long fireIfDue() {
        long left = firesAt - System.nanoTime();
        if (left > 0) {
            return left;
        }
        fired = true;
        wakeAWorker.run();
        return Waiters.FOREVER;
    }
}
