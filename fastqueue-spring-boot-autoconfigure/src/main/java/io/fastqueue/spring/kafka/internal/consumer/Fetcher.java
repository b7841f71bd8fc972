package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.PushContext;
import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles.Kind;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.spring.kafka.internal.health.TopicAccess;
import io.fastqueue.spring.kafka.internal.health.TopicMonitor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/**
 * Runs a Kafka consumer, from joining the group to leaving it, on a thread that no handler can hold up. It polls records,
 * decodes them into the {@link Inbox}, and has the {@link Assignment} commit. When there is no room for more, or the topic may
 * not be read, it pauses its partitions but goes on polling, which keeps its place in the group.
 */
public final class Fetcher {

    /**
     * What the fetcher works with.
     *
     * @param mustPause whether the state of the dead letters forbids fetching now
     * @param onAssigned runs when this instance has begun to consume more partitions
     */
    public record Parts(
            Clients clients,
            RecordFormat format,
            Inbox inbox,
            TopicMonitor monitor,
            DeadLetterSink deadLetters,
            BooleanSupplier mustPause,
            Runnable onAssigned,
            OffsetResets resets,
            KafkaTroubles troubles) {}

    /** Longer than leaving can take: the last commit, a rebalance during it, and the consumer's close. */
    private static final Duration LEAVE_WAIT = Duration.ofSeconds(20);

    private static final long MAX_POLL_MILLIS = 100;
    private static final long COMMIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final Duration LAST_POLLS = Duration.ofMillis(10);

    /** Keeps a loop from spinning when it has no poll to wait in, or when the poll is refused and returns at once. */
    private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Parts parts;
    private final RetryingThread thread;

    private volatile boolean closed;
    private volatile int partitions;

    Fetcher(Parts parts) {
        this.parts = parts;
        this.thread = new RetryingThread(
                parts.clients.route().queue() + "-fetcher",
                this::run,
                error -> parts.troubles.report(Kind.FETCHING, error));
    }

    /** Joins the group with a new consumer, as soon as the previous one has left. */
    void start() {
        stop(); // first, so that the previous consumer adds nothing once the inbox is open again
        parts.inbox.startFetching();
        thread.start();
    }

    private void run() {
        for (boolean again = true; again; ) {
            try (TopicAccess topic = parts.monitor.openAccess()) {
                again = awaitAccess(topic) && consume(topic);
            }
        }
    }

    /**
     * Waits until the topic may at least be seen. Returns false if it is time to leave instead. A consumer that may not see its
     * topic would look again only after {@code metadata.max.age.ms} or, with {@code group.protocol=consumer}, without a pause.
     */
    private boolean awaitAccess(TopicAccess topic) {
        while (!topic.isAnswered() || topic.isRefused()) {
            if (thread.isStopping() || closed) {
                return false;
            }
            LockSupport.parkNanos(BRIEF_NANOS);
        }
        return true;
    }

    /** Runs one consumer. Returns whether a new one has to take its place. */
    private boolean consume(TopicAccess topic) {
        Consumer<byte[], byte[]> consumer = parts.clients.consumer();
        Assignment assignment = new Assignment(consumer, topic, parts, thread::isStopping);
        try {
            consumer.subscribe(List.of(parts.clients.route().topic()), assignment);
            boolean outdated = fetch(consumer, assignment, topic);
            if (!outdated) {
                commitTheRest(consumer, assignment, topic);
            }
            return outdated;
        } finally {
            partitions = 0;
            try {
                assignment.abandon();
                parts.troubles.forget(Kind.COMMITTING);
            } finally {
                RetryingThread.close(() -> parts.clients.close(consumer));
            }
        }
    }

    /** Fetches until it is time to leave, and returns false, or until this consumer must be replaced, and returns true. */
    private boolean fetch(Consumer<byte[], byte[]> consumer, Assignment assignment, TopicAccess topic) {
        long committedAt = System.nanoTime();
        long pausedMillis = 0;
        while (!thread.isStopping() && !(closed && !assignment.isBusy())) {
            if (isOutdated(assignment, topic)) {
                return true;
            }
            try {
                assignment.startUnchecked();
                boolean saturated = assignment.isFull();
                parts.inbox.setSaturated(saturated);
                boolean pause = saturated || !parts.inbox.wantsMore() || topic.isRefused();
                pause |= parts.mustPause.getAsBoolean();
                if (pause) {
                    consumer.pause(assignment.partitions()); // each time, since a new partition is not paused
                } else if (parts.inbox.isPaused()) {
                    consumer.resume(assignment.partitions());
                }
                parts.inbox.setPaused(pause);
                // A paused poll returns nothing. Its timeout starts short, to resume promptly, and then doubles.
                pausedMillis = pause ? Math.min(MAX_POLL_MILLIS, Math.max(1, 2 * pausedMillis)) : 0;
                assignment.poll(Duration.ofMillis(pause ? pausedMillis : MAX_POLL_MILLIS));
                if (System.nanoTime() - committedAt >= COMMIT_NANOS) {
                    assignment.commit();
                    committedAt = System.nanoTime();
                }
            } catch (TopicAuthorizationException refusal) {
                topic.refuse(refusal);
                LockSupport.parkNanos(BRIEF_NANOS);
            }
            partitions = assignment.partitions().size();
            if (deliver(assignment)) {
                pausedMillis = 0;
            }
        }
        return false;
    }

    private boolean isOutdated(Assignment assignment, TopicAccess topic) {
        if (topic.isRecreated()) {
            Route route = parts.clients.route();
            KafkaTroubles.log.warn("Queue '" + route.queue() + "' finds that its topic '" + route.topic()
                    + "' was deleted and created again, and reads the new one from its beginning.");
            return true;
        }
        // A consumer that is refused before it has any partitions may not even see the topic.
        return topic.isRefused() && partitions == 0 && !assignment.hasUnchecked();
    }

    /** Commits what is done before leaving. It keeps polling, since a commit fails for as long as a rebalance is under way. */
    private static void commitTheRest(Consumer<byte[], byte[]> consumer, Assignment assignment, TopicAccess topic) {
        long start = System.nanoTime();
        while ((assignment.isBusy() || !assignment.isCommitted())
                && !topic.isRefused()
                && System.nanoTime() - start < Assignment.COMMIT_WAIT.toNanos()) {
            assignment.commit();
            consumer.pause(assignment.partitions());
            assignment.poll(LAST_POLLS);
        }
    }

    /** Moves polled records to the inbox, as far as there is room. Returns whether there were any. */
    private boolean deliver(Assignment assignment) {
        List<FetchedRecord> readable = new ArrayList<>();
        try {
            assignment.decode((record, tracker) -> read(record, tracker, readable));
        } finally {
            parts.inbox.add(readable, thread::isStopping);
        }
        return !readable.isEmpty();
    }

    private FetchedRecord read(
            ConsumerRecord<byte[], byte[]> record, OffsetTracker tracker, List<FetchedRecord> readable) {
        Object element = null;
        PushContext context = null;
        Throwable unreadable = null;
        try {
            context = parts.format.contextOf(record.headers());
            element = parts.format.read(record.value());
        } catch (RuntimeException | StackOverflowError e) {
            unreadable = e;
        }
        FetchedRecord fetched = new FetchedRecord(element, context, record, tracker, parts.deadLetters);
        if (unreadable == null) {
            readable.add(fetched);
        } else {
            parts.deadLetters.addUnreadable(fetched, record, unreadable);
        }
        return fetched;
    }

    /** Tells the fetcher to commit what is done and leave the group. */
    void stop() {
        thread.stop();
        parts.troubles.forget(Kind.FETCHING);
    }

    /** Like {@link #stop()}, but it first waits until the records that are being handled are finished. */
    void stopWhenIdle() {
        closed = true;
    }

    void awaitStopped() {
        thread.awaitStopped(LEAVE_WAIT);
    }

    int partitions() {
        return partitions;
    }
}
