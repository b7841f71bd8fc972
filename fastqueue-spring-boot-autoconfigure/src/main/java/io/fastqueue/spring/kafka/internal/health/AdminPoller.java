package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.AuthorizationException;

/**
 * The one loop that asks Kafka about the topics of all of a context's queues. Its thread runs while there is any
 * {@link TopicMonitor}, and never waits for an answer, so that no topic holds up another.
 *
 * <p>Monitors with equal settings share an admin client, so most applications have just one. A client that has failed gets no
 * new queries, since only a new one starts again from the bootstrap servers. A client is closed when no monitor uses it.
 */
public final class AdminPoller {

    private final Set<TopicMonitor> monitors = new CopyOnWriteArraySet<>();
    private final Semaphore signals = new Semaphore(0);
    private final RetryingThread thread =
            new RetryingThread("lag-monitor", this::run, error -> monitors.forEach(each -> each.failed(error)));

    // Only the thread uses these.
    private final Set<Admin> open = new HashSet<>();
    private final Map<Map<String, Object>, Admin> usableBySettings = new HashMap<>();
    private final Map<TopicMonitor, Admin> lastUsed = new HashMap<>();
    private final Map<TopicMonitor, CompletableFuture<LagQuery.Answer>> queries = new HashMap<>();

    synchronized void add(TopicMonitor monitor) {
        monitors.add(monitor);
        thread.start();
        wake();
    }

    /** After the last monitor, this returns only when the clients are closed. */
    synchronized void remove(TopicMonitor monitor) {
        monitors.remove(monitor);
        if (monitors.isEmpty()) {
            thread.suspend();
        }
        wake();
    }

    void wake() {
        signals.release();
    }

    private void run() throws InterruptedException {
        try {
            while (!thread.isStopping()) {
                long wait = Long.MAX_VALUE;
                for (TopicMonitor monitor : monitors) {
                    poll(monitor);
                    wait = queries.containsKey(monitor) ? wait : Math.min(wait, monitor.nanosUntilDue());
                }
                retainOnly(monitors);
                boolean unused = signals.tryAcquire(wait, TimeUnit.NANOSECONDS);
                signals.drainPermits();
            }
        } finally {
            retainOnly(Set.of());
        }
    }

    /** Gives a monitor the answer that has come, and starts its next query if that is due. */
    private void poll(TopicMonitor monitor) {
        try {
            CompletableFuture<LagQuery.Answer> query = queries.get(monitor);
            if (query != null && query.isDone()) {
                queries.remove(monitor);
                monitor.answered(query.join());
            }
            // A consumer cannot start without an answer, so it does not wait for a slow query to end.
            if (monitor.hasNewConsumer() || (!queries.containsKey(monitor) && monitor.nanosUntilDue() <= 0)) {
                queries.remove(monitor);
                lastUsed.remove(monitor);
                query = monitor.ask(settings -> clientFor(monitor, settings));
                queries.put(monitor, query);
                CompletableFuture<?> unused = query.whenComplete((answer, error) -> wake());
            }
        } catch (RuntimeException e) {
            if (!(e.getCause() instanceof AuthorizationException)) {
                usableBySettings.values().remove(lastUsed.remove(monitor));
            }
            monitor.failed(e);
            wake(); // a new consumer may be waiting for its first query
        }
    }

    private Admin clientFor(TopicMonitor monitor, Map<String, Object> settings) {
        Admin admin = usableBySettings.computeIfAbsent(settings, Admin::create);
        open.add(admin);
        lastUsed.put(monitor, admin);
        return admin;
    }

    /** Forgets all other monitors, and closes the clients that none of these uses. */
    private void retainOnly(Set<TopicMonitor> active) {
        queries.keySet().retainAll(active);
        lastUsed.keySet().retainAll(active);
        usableBySettings.values().retainAll(lastUsed.values());
        for (Admin admin : List.copyOf(open)) {
            if (!lastUsed.containsValue(admin)) {
                open.remove(admin);
                AdminClients.close(admin);
            }
        }
    }
}
