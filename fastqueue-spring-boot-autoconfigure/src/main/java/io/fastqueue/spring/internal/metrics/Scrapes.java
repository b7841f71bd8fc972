package io.fastqueue.spring.internal.metrics;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.micrometer.core.instrument.Clock;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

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
    private final QueueMonitor monitor;

    /** A thread-local would leave a snapshot in every thread of the server that has ever served a scrape. */
    private final Map<Thread, Scrape> recent = new ConcurrentHashMap<>();

    /** The meters that one thread has read so far, the snapshots that it took for them, and when it read the last. */
    private record Scrape(Set<Object> meters, Map<IQueue<?>, QueueSnapshot> snapshots, long lastReadAt) {}

    Scrapes(Clock clock, QueueMonitor monitor) {
        this.clock = clock;
        this.monitor = monitor;
    }

    /** Returns the snapshot of a queue in this thread's scrape. {@code meter} identifies the meter that is being read. */
    QueueSnapshot snapshot(Object meter, IQueue<?> queue) {
        long now = clock.monotonicTime();
        recent.values().removeIf(each -> now - each.lastReadAt >= PAUSE_NANOS);
        Scrape scrape = recent.get(Thread.currentThread());
        if (scrape == null || scrape.meters.contains(meter)) {
            scrape = new Scrape(new HashSet<>(), new IdentityHashMap<>(), now);
        }
        scrape.meters.add(meter);
        QueueSnapshot snapshot = scrape.snapshots.computeIfAbsent(queue, monitor::snapshot);
        recent.put(Thread.currentThread(), new Scrape(scrape.meters, scrape.snapshots, clock.monotonicTime()));
        return snapshot;
    }
}
