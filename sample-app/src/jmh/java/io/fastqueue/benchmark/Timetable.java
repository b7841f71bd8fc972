package io.fastqueue.benchmark;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * A producer that pushes one burst a call, when it is due.
 *
 * <p>As a rule it spins until then, since a sleep is too coarse, and never skips a burst to catch up. An element carries
 * the time at which it was due, so a stall counts against every element that it delays.
 *
 * <p>Beside busy threads a spinning producer would lose whole time slices, and the figures would show its waits and not
 * the consumer's. There it sleeps instead, does not catch up, and gives an element the time of its push.
 *
 * <p>The clock costs more than a push, so at high rates only a random sample of the bursts carries a time. The cost of
 * pushing comes from the readings that the timetable needs anyway: it is the time between two that have pushes between
 * them. Timing a sample of the pushes would multiply each stall that it happened to include.
 */
final class Timetable implements Channel.Side {

    private static final int SAMPLES_PER_SECOND = 10_000;

    /** Linux's timer slack. No sleep is shorter, so the faster rates of a warm-up spin even in a sleeping timetable. */
    private static final long SHORTEST_SLEEP_NANOS = 50_000;

    private static final long CLOCK_NANOS = clockNanos();

    private final Port port;
    private final int burst;
    private final boolean sleeping;
    private volatile Pace wanted;
    private volatile long publishedPushNanos;
    private long pushNanos;
    private Pace pace;
    private long due;

    /** The last reading of the clock. A producer that it shows to be late needs no other. */
    private long now;

    private boolean pushedSinceReading;

    Timetable(Port port, int perSecond, int burst, boolean sleeping) {
        this.port = port;
        this.burst = burst;
        this.sleeping = sleeping;
        setRate(perSecond);
    }

    /** Starts afresh at that many elements a second, without the bursts that are overdue. Any thread may call it. */
    void setRate(int perSecond) {
        long intervalNanos = 1_000_000_000L * burst / perSecond;
        double timedShare = Math.min(1, (double) SAMPLES_PER_SECOND * burst / perSecond);
        wanted = new Pace(intervalNanos, timedShare, sleeping && intervalNanos >= SHORTEST_SLEEP_NANOS);
    }

    /** Returns the time spent in push calls so far. Any thread may ask. */
    long pushNanos() {
        return publishedPushNanos;
    }

    @Override
    public void run(Tally tally) throws InterruptedException {
        if (!wanted.equals(pace)) {
            pace = wanted;
            due = readClock();
        }
        long since = pace.sleeps ? sleep() : spin();
        boolean timed = ThreadLocalRandom.current().nextDouble() < pace.timedShare;
        for (int i = 0; i < burst; i++) {
            port.put(timed ? tally.produce(since) : WaitTimer.untimed(tally));
        }
        pushedSinceReading = true;
        if (timed) {
            readClock(); // keeps the total current while the producer is far behind
            publishedPushNanos = pushNanos;
        }
    }

    /** Spins until the next burst is due, and returns when that was. */
    @SuppressWarnings("ThreadPriorityCheck")
    private long spin() {
        due += pace.intervalNanos;
        while (now < due && readClock() < due) {
            Thread.yield(); // a consumer that wakes on this core would otherwise wait out our time slice
        }
        return due;
    }

    /** Sleeps until the next burst is due, or for a whole interval if it is overdue, and returns the time of waking. */
    private long sleep() {
        readClock();
        due = (due + pace.intervalNanos > now ? due : now) + pace.intervalNanos;
        while (now < due) {
            LockSupport.parkNanos(due - now);
            readClock();
        }
        return now;
    }

    private long readClock() {
        long previous = now;
        now = WaitTimer.now();
        if (pushedSinceReading) {
            pushNanos += now - previous - CLOCK_NANOS;
            pushedSinceReading = false;
        }
        return now;
    }

    /** Returns what one reading of the clock takes, by the fastest of many runs. */
    private static long clockNanos() {
        int readings = 200;
        long fastest = Long.MAX_VALUE;
        for (int run = 0; run < 2000; run++) {
            long start = System.nanoTime();
            long end = start;
            for (int i = 0; i < readings; i++) {
                end = System.nanoTime();
            }
            fastest = Math.min(fastest, end - start);
        }
        return fastest / readings;
    }

    /** A rate. It is compared by identity, so that setting the same rate again also starts afresh. */
    private static final class Pace {
        final long intervalNanos;
        final double timedShare;
        final boolean sleeps;

        Pace(long intervalNanos, double timedShare, boolean sleeps) {
            this.intervalNanos = intervalNanos;
            this.timedShare = timedShare;
            this.sleeps = sleeps;
        }
    }
}
