package io.fastqueue.spring.internal.metrics;

import io.micrometer.core.instrument.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/**
 * Lets the meters of one scrape share their snapshots.
 *
 * <p>Micrometer does not say when a scrape begins, but a registry publishes on one thread, and reads each meter once. So
 * a scrape is a thread's run of reads. It ends when a meter is read again, which makes the next scrape fresh however soon
 * it comes, or at a pause, for those who read single meters. A wrong guess of an end only costs another snapshot.
 */
final class Scrapes {

    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Clock clock;

    /** A thread-local would leave a snapshot in every thread of the server that has ever served a scrape. */
    private final Map<Thread, Scrape> recent = new ConcurrentHashMap<>();

    Scrapes(Clock clock) {
        this.clock = clock;
    }

    /** Reads a meter as part of this thread's scrape. The function is the meter's identity. */
    double read(ToDoubleFunction<Scrape> meter) {
        long now = clock.monotonicTime();
        Scrape scrape = recent.get(Thread.currentThread());
        if (scrape == null || scrape.isOver(now) || scrape.meters.contains(meter)) {
            recent.values().removeIf(each -> each.isOver(now));
            scrape = new Scrape();
        }
        scrape.meters.add(meter);
        double value = meter.applyAsDouble(scrape);
        scrape.lastReadAt = clock.monotonicTime();
        recent.put(Thread.currentThread(), scrape);
        return value;
    }

    /** What one thread has read so far. */
    static final class Scrape {

        private final Set<ToDoubleFunction<Scrape>> meters = new HashSet<>();
        private final Map<Object, Optional<?>> snapshots = new HashMap<>();
        private volatile long lastReadAt;

        /** Returns the snapshot of a subject, which is taken if this scrape has none yet. Taking it may take others. */
        @SuppressWarnings("unchecked") // a subject's snapshots are all of one type
        <S> Optional<S> snapshotOf(Object subject, Supplier<Optional<S>> take) {
            if (!snapshots.containsKey(subject)) {
                snapshots.put(subject, take.get());
            }
            return (Optional<S>) snapshots.get(subject);
        }

        private boolean isOver(long now) {
            return now - lastReadAt >= PAUSE_NANOS;
        }
    }
}
