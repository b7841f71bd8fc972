package io.fastqueue.spring.kafka.internal.health;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles.Kind;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.producer.Sender;
import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Asks Kafka about a queue's topic every few seconds, on a thread of its own. The answers give the group's lag and the
 * consumer's {@link TopicAccess}. They are also what shows an outage, since Kafka's producer and consumer wait one out in
 * silence.
 */
public final class TopicMonitor {

    /**
     * One measurement of the lag.
     *
     * @param askedAt the {@link System#nanoTime()} before it
     * @param sent how many elements of this instance were acknowledged by then
     * @param waiting the part of the lag that waits for this instance
     */
    private record Reading(
            long askedAt,
            long sent,
            LagQuery.Answer answer,
            @Nullable Lag waiting) {}

    private static final long INTERVAL_MILLIS = 2000;
    private static final long MIN_INTERVAL_MILLIS = 20;
    private static final long ELECTION_SECONDS = 2;
    private static final long STALL_SECONDS = 10;

    private final Clients clients;
    private final String topic;
    private final Sender sender;
    private final KafkaTroubles troubles;
    private final RetryingThread thread;

    private volatile @Nullable Reading reading;

    /** That of the latest consumer, or null if the queue has never had one. */
    private volatile @Nullable TopicAccess access;

    private volatile boolean started;

    // Only the thread uses these.
    private final Backlog backlog;
    private List<LagQuery.Span> lastSpans = List.of();
    private long askedAt;

    /** For each fault that the latest answer shows, when the first answer that showed it was asked for. */
    private final Map<Kind, Long> faultsSince = new EnumMap<>(Kind.class);

    /** The pause before a query that somebody waits for. It doubles while the answers are incomplete. */
    private long backoffMillis = MIN_INTERVAL_MILLIS;

    /** How many sets of credentials there were to choose from for the last query, and which of them is in use. */
    private int choices = 1;

    private int choice;

    /** The failures since the last answer or report. The first is that of the credentials that last worked. */
    private final List<Throwable> failures = new ArrayList<>();

    public TopicMonitor(Clients clients, Sender sender, Backlog backlog, KafkaTroubles troubles) {
        this.clients = clients;
        this.topic = clients.route().topic();
        this.sender = sender;
        this.backlog = backlog;
        this.troubles = troubles;
        this.thread = new RetryingThread(clients.route().queue() + "-lag-monitor", this::run, this::failed);
    }

    /** Starts polling, unless the monitor has finished. This is cheap when repeated, since each durable push calls it. */
    public void start() {
        if (!started) {
            started = true;
            startOrStop();
        }
    }

    /** Stops polling until the next start, as soon as no consumer needs it. */
    public void suspend() {
        started = false;
        startOrStop();
    }

    public synchronized void finish() {
        thread.abort();
        reading = null;
    }

    /** Returns the access of a consumer that is about to start. The topic is polled at least until that is closed. */
    public synchronized TopicAccess openAccess() {
        TopicAccess opened = new TopicAccess(troubles, this::startOrStop);
        thread.suspend(); // a consumer cannot start without an answer, so it does not wait for a slow query to end
        access = opened;
        thread.start();
        return opened;
    }

    private synchronized void startOrStop() {
        if (started || isConsuming()) {
            thread.start();
        } else {
            thread.suspend();
            reading = null;
        }
    }

    private boolean isConsuming() {
        TopicAccess latest = access;
        return latest != null && !latest.isClosed();
    }

    /** Has the next query made soon, and not after the usual interval. */
    public void hurry() {
        thread.wake();
    }

    /** Keeps a client until it fails, or its settings are no longer the right ones. */
    private void run() throws InterruptedException {
        TopicAccess consumer = access;
        while (!thread.isStopping()) {
            Map<String, Object> settings = settings(consumer != null);
            try (AdminClients.Shared client = clients.admins().borrow(settings)) {
                while (!thread.isStopping() && settings.equals(settings(consumer != null))) {
                    boolean complete = measure(client.admin, consumer);
                    backoffMillis = complete ? MIN_INTERVAL_MILLIS : Math.min(INTERVAL_MILLIS, 2 * backoffMillis);
                    thread.pause(backoffMillis, INTERVAL_MILLIS);
                }
            }
        }
    }

    /**
     * Returns the consumer's settings once the queue has had one, or else the producer's once it has had a push. Before
     * either, the application may have set up only one of the two, so they take turns until one works.
     */
    private Map<String, Object> settings(boolean hadConsumer) {
        boolean hasPushed = sender.sent() + sender.unsent() > 0;
        List<Map<String, Object>> usable = clients.monitorSettings(!hadConsumer, hadConsumer || !hasPushed);
        choices = usable.size();
        return usable.get(choice % choices);
    }

    /** Makes one query, and returns whether every partition has answered. A refusal is no reason for a new client. */
    private boolean measure(Admin admin, @Nullable TopicAccess consumer) throws InterruptedException {
        askedAt = System.nanoTime();
        long sent = sender.sent();
        Route route = clients.route();
        try {
            TopicDescription description =
                    consumer == null ? AdminClients.describe(admin, topic, false) : consumer.describe(admin, topic);
            LagQuery.Answer answer = description == null
                    ? LagQuery.NO_TOPIC
                    : new LagQuery(admin, lastSpans)
                            .measure(description, route.group(), consumer != null || route.isGroupNamed());
            answered(answer, sent);
            return answer.isComplete();
        } catch (AuthorizationException refusal) {
            failed(refusal);
            return false;
        }
    }

    private void answered(LagQuery.Answer answer, long sent) {
        Reading previous = reading;
        boolean stuck = previous != null && previous.sent == sent && sender.isSending();
        reading = new Reading(askedAt, sent, answer, backlog.update(answer, askedAt, System.nanoTime()));
        lastSpans = answer.topicExists() && answer.spans().isEmpty() ? lastSpans : answer.spans();
        failures.clear();
        troubles.clear(Kind.BROKER);
        troubles.clear(Kind.RIGHTS);
        observe(Kind.TOPIC, stallOf(answer, stuck), STALL_SECONDS);
        observe(Kind.LEADER, describeLeaderless(answer.leaderless()), ELECTION_SECONDS);
        // An instance that only pushes may have no right to the group.
        Throwable error = answer.error() instanceof GroupAuthorizationException ? null : answer.error();
        observe(Kind.OFFSETS, error == null ? null : KafkaTroubles.describe(error), STALL_SECONDS);
    }

    /** Reports a fault once the answers have shown it for a grace period. A null cause means that the fault is absent. */
    private void observe(Kind kind, @Nullable String cause, long graceSeconds) {
        if (cause == null) {
            faultsSince.remove(kind);
            troubles.clear(kind);
        } else if (askedAt - faultsSince.computeIfAbsent(kind, first -> askedAt) >= SECONDS.toNanos(graceSeconds)) {
            troubles.report(kind, cause);
        }
    }

    /** A broker that answers may still lack the topic, or the replicas that an acknowledgment needs. */
    private @Nullable String stallOf(LagQuery.Answer answer, boolean stuck) {
        if (!answer.topicExists()) {
            return stuck || isConsuming() ? "'" + topic + "' does not exist" : null;
        }
        return stuck ? "'" + topic + "' has acknowledged nothing for over " + STALL_SECONDS + " s" : null;
    }

    private @Nullable String describeLeaderless(List<Integer> partitions) {
        if (partitions.isEmpty()) {
            return null;
        }
        return "'" + topic + "' has no leader for partition" + (partitions.size() == 1 ? " " : "s ")
                + StringUtils.collectionToDelimitedString(partitions, ", ");
    }

    /** Moves on to the other credentials, and reports the failure once all have failed. */
    private void failed(Throwable failure) {
        reading = null;
        faultsSince.clear(); // the time without answers does not count towards a grace period

        choice = (choice + 1) % choices;
        failures.add(failure);
        if (failures.size() < choices) {
            hurry();
            return;
        }
        Throwable error = failures.get(0);
        failures.clear();
        boolean refused = error instanceof AuthorizationException;
        troubles.forget(refused ? Kind.BROKER : Kind.RIGHTS);
        troubles.report(refused ? Kind.RIGHTS : Kind.BROKER, error);
    }

    /** Returns how many records the whole group has not committed, or null if that is unknown. */
    public @Nullable Long lag() {
        Reading last = reading;
        return last == null ? null : last.answer.lag();
    }

    /** Returns the part of the lag that waits for this instance, or null if none is known to. */
    public @Nullable Lag waiting() {
        Reading last = reading;
        return last == null ? null : last.waiting;
    }

    /**
     * Returns whether a measurement that began after a {@link System#nanoTime()} found no lag, and nothing has been pushed
     * since. If not, it hurries the next measurement.
     */
    public boolean isExhaustedSince(long nanos) {
        Reading last = reading;
        boolean exhausted = last != null
                && last.askedAt - nanos >= 0
                && last.answer.isComplete()
                && Objects.equals(last.answer.lag(), 0L)
                && sender.unsent() == 0
                && sender.sent() == last.sent;
        if (!exhausted) {
            hurry();
        }
        return exhausted;
    }
}
