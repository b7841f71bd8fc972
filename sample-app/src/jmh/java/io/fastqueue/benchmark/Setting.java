package io.fastqueue.benchmark;

/**
 * What can change between the rows of a {@link Sweep} while their JVM runs.
 *
 * @param perSecond the rate of arrivals, which benchmarks that run flat out ignore
 * @param busyThreads how many threads compute beside the traffic
 * @param inOtherProcess whether those run in another process, and not in the measured JVM
 */
record Setting(int perSecond, int busyThreads, boolean inOtherProcess) {

    /** An idle machine, and no rate. */
    static final Setting IDLE = new Setting(0, 0, false);

    Setting at(int rate) {
        return new Setting(rate, busyThreads, inOtherProcess);
    }
}
