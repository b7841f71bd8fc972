package io.fastqueue.spring.kafka.internal.health;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles.Kind;
import io.fastqueue.spring.kafka.internal.producer.Sender;
import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * One queue's part of the {@link AdminPoller}: when to ask about the topic, with whose credentials, and what the answers mean.
 * They give the group's lag and the consumer's {@link TopicAccess}. They are also what shows an outage, since Kafka's producer
 * and consumer wait one out in silence.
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

    private static final long INTERVAL_NANOS = SECONDS.toNanos(2);
    private static final long MIN_INTERVAL_NANOS = MILLISECONDS.toNanos(20);
    private static final long STALL_SECONDS = 10;
    private static final long STALL_NANOS = SECONDS.toNanos(STALL_SECONDS);

    private final AdminPoller poller;
    private final Clients clients;
    private final String topic;
    private final Sender sender;
    private final KafkaTroubles troubles;
    private volatile @Nullable Reading reading;

    /** That of the latest consumer, or null if the queue has never had one. */
    private volatile @Nullable TopicAccess access;

    private volatile boolean hurried;
    private volatile boolean started;
    private boolean finished;

    // Only the poller's thread uses these.
    private final Backlog backlog;
    private @Nullable TopicAccess accessWhenAsked;
    private List<LagQuery.Span> lastSpans = List.of();
    private long askedAt;
    private long sentWhenAsked;
    private long endedAt = System.nanoTime() - INTERVAL_NANOS;

    /** For each fault that the latest answer shows, when the first answer that showed it was asked for. */
    private final Map<Kind, Long> faultsSince = new EnumMap<>(Kind.class);

    /** The pause before a query that somebody waits for. It doubles while the answers are incomplete. */
    private long backoffNanos = MIN_INTERVAL_NANOS;

    /** How many sets of credentials there were to choose from for the last query, and which of them is in use. */
    private int choices = 1;

    private int choice;

    /** The failures since the last answer or report. The first is that of the credentials that last worked. */
    private final List<Throwable> failures = new ArrayList<>();

    public TopicMonitor(AdminPoller poller, Clients clients, Sender sender, Backlog backlog, KafkaTroubles troubles) {
        this.poller = poller;
        this.clients = clients;
        this.topic = clients.route().topic();
        this.sender = sender;
        this.backlog = backlog;
        this.troubles = troubles;
    }

    /** Starts polling, unless the monitor has finished. This is cheap when repeated, since each durable push calls it. */
    public void start() {
        if (!started) {
            started = true;
            updateRegistration();
        }
    }

    /** Stops polling until the next start, as soon as no consumer needs it. */
    public void suspend() {
        started = false;
        updateRegistration();
    }

    public synchronized void finish() {
        finished = true;
        updateRegistration();
    }

    /** Returns the access of a consumer that is about to start. The topic is polled at least until that is closed. */
    public TopicAccess openAccess() {
        TopicAccess opened = new TopicAccess(troubles, this::updateRegistration);
        access = opened;
        updateRegistration();
        return opened;
    }

    private synchronized void updateRegistration() {
        if (!finished && (started || isConsuming())) {
            poller.add(this);
        } else {
            poller.remove(this);
            reading = null;
        }
    }

    private boolean isConsuming() {
        TopicAccess latest = access;
        return latest != null && !latest.isClosed();
    }

    /** Has the next query made soon, and not after the usual interval. */
    public void hurry() {
        hurried = true;
        poller.wake();
    }

    long nanosUntilDue() {
        return (hurried ? backoffNanos : INTERVAL_NANOS) - (System.nanoTime() - endedAt);
    }

    boolean hasNewConsumer() {
        return !Objects.equals(access, accessWhenAsked);
    }

    /**
     * Starts a query, with the client that a function returns for some settings. Those are the consumer's once the queue has had
     * one, or else the producer's once it has had a push. Before either, the application may have set up only one of the two,
     * so they take turns until one works.
     */
    CompletableFuture<LagQuery.Answer> ask(Function<Map<String, Object>, Admin> clientWith) {
        TopicAccess consumer = access;
        accessWhenAsked = consumer;
        hurried = false;
        askedAt = System.nanoTime();
        sentWhenAsked = sender.sent();
        boolean hasPushed = sentWhenAsked + sender.unsent() > 0;
        List<Map<String, Object>> usable = clients.monitorSettings(consumer == null, consumer != null || !hasPushed);
        choices = usable.size();
        Admin admin = clientWith.apply(usable.get(choice % choices));
        LagQuery query = new LagQuery(admin, clients.route(), lastSpans);
        CompletableFuture<TopicDescription> description = query.describe(consumer != null);
        if (consumer != null) {
            consumer.expect(admin, description);
        }
        return query.measure(description);
    }

    void answered(LagQuery.Answer answer) {
        Reading previous = reading;
        reading = new Reading(askedAt, sentWhenAsked, answer, backlog.update(answer, askedAt, System.nanoTime()));
        lastSpans = answer.topicExists() && answer.spans().isEmpty() ? lastSpans : answer.spans();
        failures.clear();
        scheduleNext(answer.isComplete());
        troubles.clear(Kind.BROKER);
        troubles.clear(Kind.RIGHTS);
        observe(Kind.TOPIC, stallOf(answer, previous), STALL_NANOS);
        observe(Kind.LEADER, describeLeaderless(answer.leaderless()), INTERVAL_NANOS); // an election is no trouble
        // An instance that only pushes may have no right to the group.
        Throwable error = answer.error() instanceof GroupAuthorizationException ? null : answer.error();
        observe(Kind.OFFSETS, error == null ? null : KafkaTroubles.describe(error), STALL_NANOS);
    }

    /** Reports a fault once the answers have shown it for a grace period. A null cause means that the fault is absent. */
    private void observe(Kind kind, @Nullable String cause, long graceNanos) {
        if (cause == null) {
            faultsSince.remove(kind);
            troubles.clear(kind);
        } else if (askedAt - faultsSince.computeIfAbsent(kind, first -> askedAt) >= graceNanos) {
            troubles.report(kind, cause);
        }
    }

    /** A broker that answers may still lack the topic, or the replicas that an acknowledgment needs. */
    private @Nullable String stallOf(LagQuery.Answer answer, @Nullable Reading previous) {
        boolean stuck = previous != null && previous.sent == sentWhenAsked && sender.isSending();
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
    void failed(Throwable failure) {
        reading = null;
        faultsSince.clear(); // the time without answers does not count towards a grace period
        scheduleNext(false);
        choice = (choice + 1) % choices;
        failures.add(failure);
        if (failures.size() < choices) {
            hurried = true;
            return;
        }
        Throwable error = failures.get(0);
        failures.clear();
        boolean refused = error.getCause() instanceof AuthorizationException;
        troubles.forget(refused ? Kind.BROKER : Kind.RIGHTS);
        troubles.report(refused ? Kind.RIGHTS : Kind.BROKER, error);
    }

    private void scheduleNext(boolean complete) {
        endedAt = System.nanoTime();
        backoffNanos = complete ? MIN_INTERVAL_NANOS : Math.min(INTERVAL_NANOS, 2 * backoffNanos);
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
