package io.fastqueue.spring.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.worker.internal.stats.Tally;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Moves sampled times into timers, once a second. It has a thread of its own, so that a registry that is slow or throws
 * holds up neither a worker nor the monitor. The thread starts with the first timer.
 *
 * <p>A timer takes no weights, so a sample is recorded once for each call or element that it stands for. Where that would
 * be more than {@link #MAX_RECORDS} in a round, all weights shrink by one factor, which keeps that round's distribution.
 */
@SuppressWarnings("ReferenceEquality")
final class TimerFeed implements AutoCloseable {

    /** Bounds what one timer costs, however fast its stage is. */
    static final int MAX_RECORDS = 50_000;

    private static final Log log = LogFactory.getLog(TimerFeed.class);

    /** The timers that each tally feeds, one in each registry. */
    private final Map<Tally, List<Timer>> timers = new ConcurrentHashMap<>();

    private final ScheduledExecutorService scheduler;
    private boolean warned;

    TimerFeed(ScheduledExecutorService scheduler) {
        this.scheduler = scheduler;
    }

    static TimerFeed onItsOwnThread() {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("fastqueue-meters-");
        threads.setDaemon(true);
        return new TimerFeed(Executors.newSingleThreadScheduledExecutor(threads));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a round throws nothing
    synchronized void connect(Tally tally, Timer timer) {
        if (timers.isEmpty()) {
            scheduler.scheduleWithFixedDelay(this::feedAll, 1, 1, SECONDS);
        }
        List<Timer> fed = timers.computeIfAbsent(tally, unused -> new CopyOnWriteArrayList<>());
        if (fed.stream().noneMatch(each -> each == timer)) { // timers of two registries are equal if their ids are
            fed.add(timer);
        }
    }

    /** Does one round. It swallows an OutOfMemoryError, since a scheduled task that throws is never run again. */
    void feedAll() {
        try {
            timers.forEach((tally, fed) -> {
                List<Tally.Sample> samples = tally.drain();
                fed.forEach(timer -> feed(samples, timer));
            });
        } catch (OutOfMemoryError ignored) {
            // There is no room to report it either.
        }
    }

    private void feed(List<Tally.Sample> samples, Timer timer) {
        long total = samples.stream().mapToLong(Tally.Sample::weight).sum();
        double scale = Math.min(1, (double) MAX_RECORDS / (double) total);
        // Systematic sampling: with a random start, carrying fractions over rounds no sample up or down on average.
        double due = ThreadLocalRandom.current().nextFloat();
        try {
            for (Tally.Sample sample : samples) {
                for (due += scale * (double) sample.weight(); due >= 1; due--) {
                    timer.record(sample.nanos(), NANOSECONDS);
                }
            }
        } catch (RuntimeException | Error e) {
            if (!warned) {
                warned = true;
                log.warn(
                        "The timer " + timer.getId()
                                + " threw an exception, so some durations are not recorded. This is logged only once.",
                        e);
            }
        }
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
    }
}
