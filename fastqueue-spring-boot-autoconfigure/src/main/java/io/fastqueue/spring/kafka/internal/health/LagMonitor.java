package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import java.util.ArrayList;
import java.util.HashMap;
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
 * Runs the {@link TopicWatch}es of all of a context's queues on one thread, which lives while there are any. Watches with
 * equal settings share an admin client, so most applications have one. The thread waits for no answer, and so no topic
 * holds up another.
 */
public final class LagMonitor {

    private final Set<TopicWatch> watches = new CopyOnWriteArraySet<>();
    private final Semaphore signals = new Semaphore(0);
    private final RetryingThread thread =
            new RetryingThread("lag-monitor", this::run, error -> watches.forEach(watch -> watch.failed(error)));

    // Only the thread uses these.
    private final List<Connection> connections = new ArrayList<>();
    private final Map<TopicWatch, Connection> lastUsed = new HashMap<>();
    private final Map<TopicWatch, CompletableFuture<LagQuery.Answer>> asked = new HashMap<>();

    public synchronized void add(TopicWatch watch) {
        watches.add(watch);
        thread.start();
        wake();
    }

    /** After the last watch, it returns when the clients are closed. */
    public synchronized void remove(TopicWatch watch) {
        watches.remove(watch);
        if (watches.isEmpty()) {
            thread.suspend();
        }
        wake();
    }

    public void wake() {
        signals.release();
    }

    private void run() throws InterruptedException {
        try {
            while (!thread.isStopping()) {
                long wait = Long.MAX_VALUE;
                for (TopicWatch watch : watches) {
                    wait = Math.min(wait, advance(watch));
                }
                closeUnused();
                boolean unused = signals.tryAcquire(wait, TimeUnit.NANOSECONDS);
                signals.drainPermits();
            }
        } finally {
            asked.clear();
            lastUsed.clear();
            closeUnused();
        }
    }

    /** Hands a watch its answer, or asks for it. Returns the nanoseconds until its next turn, if that is known. */
    private long advance(TopicWatch watch) {
        try {
            CompletableFuture<LagQuery.Answer> answer = asked.get(watch);
            if (answer != null && answer.isDone()) {
                asked.remove(watch);
                watch.answered(answer.join());
            } else if (answer == null && watch.nanosUntilDue() <= 0) {
                ask(watch);
            }
        } catch (RuntimeException e) {
            Connection connection = lastUsed.get(watch);
            if (connection != null && !(e.getCause() instanceof AuthorizationException)) {
                connection.failed = true;
                lastUsed.remove(watch);
            }
            watch.failed(e);
        }
        return asked.containsKey(watch) ? Long.MAX_VALUE : watch.nanosUntilDue();
    }

    private void ask(TopicWatch watch) {
        lastUsed.remove(watch);
        Connection connection = connectionWith(watch.settings());
        lastUsed.put(watch, connection);
        CompletableFuture<LagQuery.Answer> answer = watch.ask(connection.admin);
        asked.put(watch, answer);
        CompletableFuture<?> unused = answer.whenComplete((result, error) -> signals.release());
    }

    private Connection connectionWith(Map<String, Object> settings) {
        for (Connection open : connections) {
            if (!open.failed && open.settings.equals(settings)) {
                return open;
            }
        }
        Connection added = new Connection(settings);
        connections.add(added);
        return added;
    }

    private void closeUnused() {
        asked.keySet().retainAll(watches);
        lastUsed.keySet().retainAll(watches);
        for (Connection connection : List.copyOf(connections)) {
            if (!lastUsed.containsValue(connection)) {
                connections.remove(connection);
                AdminClients.close(connection.admin);
            }
        }
    }

    /** An admin client. After a failure it gets no new queries, since a new client starts from the bootstrap servers. */
    private static final class Connection {
        final Map<String, Object> settings;
        final Admin admin;
        boolean failed;

        Connection(Map<String, Object> settings) {
            this.settings = settings;
            this.admin = Admin.create(settings);
        }
    }
}
