package io.fastqueue.spring.internal.monitor;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.worker.QueueConsumer;
import org.jspecify.annotations.Nullable;

/** What the monitor's thread knows of one queue, and how much of it is read when. */
final class Watch {

    /** A queue at rest has its consumer and storage read only once in so many readings, which keeps idling cheap. */
    private static final int READINGS_AT_REST = 10;

    /** The first look at a call finds it of age zero, so it takes a second one to know that none is in progress. */
    private static final int CALM_READINGS = 2;

    final String name;
    final IQueue<?> queue;
    final QueueHistory history;
    final Troubles troubles;

    private final @Nullable QueueConsumer<?> consumer;
    private @Nullable QueueStats last;
    private int calmReadings;
    private int skipped;

    Watch(String name, IQueue<?> queue, @Nullable QueueConsumer<?> consumer, QueueHistory history, Troubles troubles) {
        this.name = name;
        this.queue = queue;
        this.consumer = consumer;
        this.history = history;
        this.troubles = troubles;
    }

    /** Takes the reading of each second, for the rates and the troubles. */
    void read(long now, QueueStats stats) {
        history.count(now, stats);
        boolean unused = stats.size() == 0 && stats.equals(last);
        last = stats;
        if (unused && calmReadings == CALM_READINGS && ++skipped < READINGS_AT_REST) {
            return;
        }
        skipped = 0;
        boolean calm = troubles.observe(now, history.snapshot(now, stats).with(queue, consumer));
        calmReadings = calm && unused ? Math.min(calmReadings + 1, CALM_READINGS) : 0;
    }
}
