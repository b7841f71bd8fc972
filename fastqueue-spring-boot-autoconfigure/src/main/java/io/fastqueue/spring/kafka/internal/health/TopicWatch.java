package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.producer.Sender;
import io.fastqueue.worker.internal.DurableSource.Lag;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * One queue's part of the {@link LagMonitor}: when to ask for the group's lag, with whose credentials, and what the
 * answers mean. It is also what notices an outage, since the producer and the consumer wait one out in silence.
 */
public final class TopicWatch {

    /**
     * One measurement of the lag.
     *
     * @param startedAt the {@link System#nanoTime()} before it
     * @param sent how many elements of this instance were acknowledged by then
     * @param waiting the part of the lag that waits for this instance
     */
    private record Reading(
            long startedAt,
            long sent,
            LagQuery.Answer answer,
            @Nullable Lag waiting) {}

    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long MIN_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long STALL_SECONDS = 10;
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(STALL_SECONDS);

    private final LagMonitor monitor;
    private final Clients clients;
    private final String topic;
    private final LagQuery query;
    private final Sender sender;
    private final BooleanSupplier fetching;
    private final KafkaTroubles trouble;
    private volatile @Nullable Reading reading;
    private volatile boolean wanted;
    private volatile boolean started;
    private boolean finished;

    // Only the monitor's thread uses these.
    private final Backlog backlog;
    private final Symptom stall = new Symptom(KafkaTroubles.Kind.TOPIC, STALL_NANOS);
    private final Symptom noOffsets = new Symptom(KafkaTroubles.Kind.OFFSETS, STALL_NANOS);
    private final Symptom noLeader =
            new Symptom(KafkaTroubles.Kind.LEADER, INTERVAL_NANOS); // an election is no trouble
    private long askedAt;
    private long sentWhenAsked;
    private long endedAt = System.nanoTime() - INTERVAL_NANOS;
    private boolean hasFetched;

    /** The pause before a query that somebody waits for. It doubles while the answers are incomplete. */
    private long backoffNanos = MIN_INTERVAL_NANOS;

    /** How many settings there were to choose from for the last query, and which are in use. */
    private int choices = 1;

    private int choice;

    /** The failures since the last answer or report. The first is that of the settings that last worked. */
    private final List<Throwable> failures = new ArrayList<>();

    public TopicWatch(
            LagMonitor monitor,
            Clients clients,
            Sender sender,
            BooleanSupplier fetching,
            Backlog backlog,
            KafkaTroubles trouble) {
        this.monitor = monitor;
        this.clients = clients;
        this.topic = clients.route().topic();
        this.query = new LagQuery(topic, clients.route().group());
        this.sender = sender;
        this.fetching = fetching;
        this.backlog = backlog;
        this.trouble = trouble;
    }

    /** Starts the watch, unless it runs or has finished. Each durable push calls it. */
    public void start() {
        if (!started) {
            synchronized (this) {
                if (!finished) {
                    monitor.add(this);
                }
                started = true;
            }
        }
    }

    /** Stops the watch until the next start. */
    public synchronized void suspend() {
        started = false;
        monitor.remove(this);
        reading = null;
    }

    public synchronized void finish() {
        finished = true;
        suspend();
    }

    long nanosUntilDue() {
        return (wanted ? backoffNanos : INTERVAL_NANOS) - (System.nanoTime() - endedAt);
    }

    /**
     * Returns the settings for the next query: the consumer's once the queue has fetched, or else the producer's once it
     * has had a push. Before either, the application may have set up only one of the two, so they take turns until one works.
     */
    public Map<String, Object> settings() {
        hasFetched |= fetching.getAsBoolean();
        boolean hasPushed = sender.sent() + sender.unsent() > 0;
        List<Map<String, Object>> usable = clients.monitorSettings(!hasFetched, hasFetched || !hasPushed);
        choices = usable.size();
        return usable.get(choice % choices);
    }

    CompletableFuture<LagQuery.Answer> ask(Admin admin) {
        wanted = false;
        askedAt = System.nanoTime();
        sentWhenAsked = sender.sent();
        return query.ask(admin);
    }

    void answered(LagQuery.Answer answer) {
        Reading previous = reading;
        reading = new Reading(askedAt, sentWhenAsked, answer, backlog.update(answer, askedAt, System.nanoTime()));
        failures.clear();
        scheduleNext(answer.isComplete());
        trouble.clear(KafkaTroubles.Kind.BROKER);
        trouble.clear(KafkaTroubles.Kind.RIGHTS);
        stall.update(stallOf(answer, previous));
        noLeader.update(answer.leaderless().isEmpty() ? null : describe(answer.leaderless()));
        // An instance that only pushes may have no right to the group.
        Throwable error = answer.error();
        noOffsets.update(
                error == null || error instanceof GroupAuthorizationException ? null : KafkaTroubles.describe(error));
    }

    /** A broker that answers may still lack the topic, or the replicas to acknowledge with. */
    private @Nullable String stallOf(LagQuery.Answer answer, @Nullable Reading previous) {
        boolean stuck = previous != null && previous.sent == sentWhenAsked && sender.isSending();
        if (!answer.topicExists()) {
            return stuck || fetching.getAsBoolean() ? "'" + topic + "' does not exist" : null;
        }
        return stuck ? "'" + topic + "' has acknowledged nothing for over " + STALL_SECONDS + " s" : null;
    }

    private String describe(List<Integer> leaderless) {
        return "'" + topic + "' has no leader for partition" + (leaderless.size() == 1 ? " " : "s ")
                + StringUtils.collectionToDelimitedString(leaderless, ", ");
    }

    public void failed(Throwable failure) {
        reading = null;
        List.of(stall, noOffsets, noLeader).forEach(Symptom::restart);
        scheduleNext(false);
        choice = (choice + 1) % choices;
        failures.add(failure);
        if (failures.size() < choices) {
            wanted = true;
            return;
        }
        Throwable error = failures.get(0);
        failures.clear();
        boolean refused = error.getCause() instanceof AuthorizationException;
        trouble.forget(refused ? KafkaTroubles.Kind.BROKER : KafkaTroubles.Kind.RIGHTS);
        trouble.report(refused ? KafkaTroubles.Kind.RIGHTS : KafkaTroubles.Kind.BROKER, error);
    }

    private void scheduleNext(boolean complete) {
        endedAt = System.nanoTime();
        backoffNanos = complete ? MIN_INTERVAL_NANOS : Math.min(INTERVAL_NANOS, 2 * backoffNanos);
    }

    @Nullable
    public Long lag() {
        Reading last = reading;
        return last == null ? null : last.answer.lag();
    }

    /** Returns the part of the lag that waits for this instance, or null if none is known to. */
    @Nullable
    public Lag waiting() {
        Reading last = reading;
        return last == null ? null : last.waiting;
    }

    /** Returns whether a measurement after a time found no lag, and nothing was pushed since. If not, it asks for a new one. */
    public boolean isExhaustedSince(long nanos) {
        Reading last = reading;
        if (last != null
                && last.startedAt - nanos >= 0
                && last.answer.isComplete()
                && Objects.equals(last.answer.lag(), 0L)
                && sender.unsent() == 0
                && sender.sent() == last.sent) {
            return true;
        }
        wanted = true;
        monitor.wake();
        return false;
    }

    /** Something that is trouble only once the answers have shown it for a time. */
    private final class Symptom {

        private final KafkaTroubles.Kind kind;
        private final long graceNanos;
        private boolean shown;
        private long shownSince;

        Symptom(KafkaTroubles.Kind kind, long graceNanos) {
            this.kind = kind;
            this.graceNanos = graceNanos;
        }

        /** The time without answers does not count. */
        void restart() {
            shown = false;
        }

        /** Takes the cause that the latest answer shows, or null for none. */
        void update(@Nullable String cause) {
            if (cause == null) {
                trouble.clear(kind);
            } else if (!shown) {
                shownSince = askedAt;
            } else if (askedAt - shownSince >= graceNanos) {
                trouble.report(kind, cause);
            }
            shown = cause != null;
        }
    }
}
