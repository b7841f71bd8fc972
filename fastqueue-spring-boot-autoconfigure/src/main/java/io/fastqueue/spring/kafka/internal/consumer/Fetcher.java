package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.PushContext;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.deadletter.DeadLetterKeeper;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka consumer, from joining the group to leaving it, on a thread that no handler can hold up. It fills the inbox, and while
 * that or a tracker is full, or it may not read, it pauses its partitions and goes on polling, which keeps its place in the group.
 */
public final class Fetcher {

    /** What the fetchers of a queue have in common. */
    public record Parts(
            Clients clients,
            RecordFormat format,
            Inbox inbox,
            DeadLetterKeeper letters,
            OffsetResets resets,
            KafkaTroubles trouble) {}

    /** Longer than leaving can take: the last commit, a rebalance during it, and the consumer's close. */
    private static final Duration LEAVE_WAIT = Duration.ofSeconds(20);

    private static final long MAX_POLL_MILLIS = 100;
    private static final long COMMIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final Duration LAST_POLLS = Duration.ofMillis(10);

    /** The pause of a loop that has no poll to wait in. A refused poll returns at once, and does so for each partition. */
    private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Parts parts;
    private final RetryingThread thread;
    private @Nullable Fetcher predecessor;

    private volatile boolean closed;
    private volatile int partitions;

    /** Creates a fetcher, which first waits for its predecessor to leave. */
    public Fetcher(Parts parts, ThreadFactory threads, @Nullable Fetcher predecessor) {
        this.parts = parts;
        this.predecessor = predecessor;
        this.thread = new RetryingThread(
                threads, this::run, error -> parts.trouble.report(KafkaTroubles.Kind.FETCHING, error));
    }

    public void start() {
        parts.inbox.startFetching(this);
        thread.start();
    }

    private void run() throws InterruptedException, ExecutionException {
        if (predecessor != null) {
            predecessor.awaitEnd();
            predecessor = null;
        }
        parts.clients.withAdmin("probe", admin -> {
            try {
                TopicProbe topic;
                do {
                    topic = new TopicProbe(admin, parts.clients.route().topic(), parts.trouble);
                } while (awaitAccess(topic) && consume(topic));
            } finally {
                parts.trouble.forget(KafkaTroubles.Kind.READING);
            }
        });
    }

    /**
     * Waits while the topic may not even be seen, and returns false if it is time to leave instead. A consumer would look again
     * only after {@code metadata.max.age.ms} or, with {@code group.protocol=consumer}, a thousand times a second.
     */
    private boolean awaitAccess(TopicProbe topic) throws InterruptedException, ExecutionException {
        while (!topic.isAnswered() || topic.isRefused()) {
            if (thread.isStopping() || closed) {
                return false;
            }
            LockSupport.parkNanos(BRIEF_NANOS);
            topic.update(false);
        }
        return true;
    }

    /** Runs one consumer. Returns whether a new one has to take its place. */
    private boolean consume(TopicProbe topic) throws InterruptedException, ExecutionException {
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
                parts.trouble.forget(KafkaTroubles.Kind.COMMITTING);
            } finally {
                RetryingThread.close(() -> parts.clients.close(consumer));
            }
        }
    }

    /** Fetches until it is time to leave, or until this consumer is of no more use, and then returns true. */
    private boolean fetch(Consumer<byte[], byte[]> consumer, Assignment assignment, TopicProbe topic)
            throws InterruptedException, ExecutionException {
        long committedAt = System.nanoTime();
        long pausedMillis = 0;
        while (!thread.isStopping() && !(closed && !assignment.isBusy())) {
            if (isOutdated(assignment, topic)) {
                return true;
            }
            try {
                if (!topic.isRefused()) {
                    assignment.startUnchecked();
                }
                boolean pause = assignment.isFull() || !parts.inbox.wantsMoreFrom(this) || topic.isRefused();
                pause |= parts.letters.pausesFetching();
                if (pause) {
                    consumer.pause(assignment.partitions()); // each time, since a new partition is not paused
                } else if (parts.inbox.isPaused()) {
                    consumer.resume(assignment.partitions());
                }
                parts.inbox.setPaused(pause);
                // A paused poll returns nothing, so it starts short, to resume promptly, and doubles while the pause
                // lasts.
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

    private boolean isOutdated(Assignment assignment, TopicProbe topic)
            throws InterruptedException, ExecutionException {
        topic.update(assignment.hasUnchecked());
        if (topic.isRecreated()) {
            Route route = parts.clients.route();
            KafkaTroubles.log.warn("Queue '" + route.queue() + "' finds that its topic '" + route.topic()
                    + "' was deleted and created again, and reads the new one from its beginning.");
            return true;
        }
        // Without partitions, only a consumer that may not see the topic is refused.
        return topic.isRefused() && partitions == 0 && !assignment.hasUnchecked();
    }

    /** Commits what is done before leaving. It keeps polling, since a commit fails for as long as a rebalance is under way. */
    private static void commitTheRest(Consumer<byte[], byte[]> consumer, Assignment assignment, TopicProbe topic) {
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
            parts.inbox.add(this, readable);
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
        FetchedRecord delivery = new FetchedRecord(element, context, record, tracker, parts.letters.topic);
        if (unreadable == null) {
            readable.add(delivery);
        } else {
            parts.letters.topic.addUnreadable(delivery, record, unreadable);
        }
        return delivery;
    }

    /** Has the fetcher commit what is done and leave the group. */
    public void end() {
        thread.stop();
        parts.trouble.forget(KafkaTroubles.Kind.FETCHING);
    }

    /** Like {@link #end()}, once the consumers have finished what they hold. */
    void endWhenIdle() {
        closed = true;
    }

    void awaitEnd() {
        thread.join(LEAVE_WAIT);
    }

    public int partitions() {
        return partitions;
    }
}
