package io.fastqueue.spring.kafka.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka consumer, from joining the group to leaving it, on a thread that no handler can hold up. It fills the inbox, and while
 * that or a tracker is full it pauses its partitions and goes on polling, which keeps its place in the group.
 */
final class Fetcher {

    /** What the fetchers of a queue have in common. */
    record Parts(Clients clients, RecordFormat format, Inbox inbox, DeadLetterTopic deadLetters, Trouble trouble) {}

    /** Longer than leaving can take: the last commit, a rebalance during it, and the consumer's close. */
    private static final Duration LEAVE_WAIT = Duration.ofSeconds(20);

    private static final long MAX_POLL_MILLIS = 100;
    private static final long COMMIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final Duration LAST_POLLS = Duration.ofMillis(10);

    private final Parts parts;
    private final RetryingThread thread;
    private @Nullable Fetcher predecessor;

    private volatile boolean closed;
    private volatile int partitions;

    /** Creates a fetcher, which first waits for its predecessor to leave. */
    Fetcher(Parts parts, @Nullable Fetcher predecessor) {
        this.parts = parts;
        this.predecessor = predecessor;
        this.thread = new RetryingThread(
                parts.clients.route().queue() + "-fetcher",
                this::run,
                error -> parts.trouble.report(Trouble.Kind.FETCHING, error));
    }

    void start() {
        parts.inbox.startFetching(this);
        thread.start();
    }

    private void run() {
        if (predecessor != null) {
            predecessor.awaitEnd();
            predecessor = null;
        }
        Consumer<byte[], byte[]> consumer = parts.clients.consumer();
        Assignment assignment = new Assignment(consumer, parts, thread::isStopping);
        try {
            consumer.subscribe(List.of(parts.clients.route().topic()), assignment);
            fetch(consumer, assignment);
            commitTheRest(consumer, assignment);
        } finally {
            partitions = 0;
            try {
                assignment.abandon();
                parts.trouble.forget(Trouble.Kind.COMMITTING);
            } finally {
                RetryingThread.close(() -> parts.clients.close(consumer));
            }
        }
    }

    private void fetch(Consumer<byte[], byte[]> consumer, Assignment assignment) {
        long committedAt = System.nanoTime();
        long pausedMillis = 0;
        while (!thread.isStopping() && !(closed && !assignment.isBusy())) {
            boolean pause = assignment.isFull() || !parts.inbox.wantsMoreFrom(this);
            if (pause) {
                consumer.pause(assignment.partitions()); // each time, since a new partition is not paused
            } else if (parts.inbox.isPaused()) {
                consumer.resume(assignment.partitions());
            }
            parts.inbox.setPaused(pause);
            // A paused poll returns nothing, so it starts short, to resume promptly, and doubles while the pause lasts.
            pausedMillis = pause ? Math.min(MAX_POLL_MILLIS, Math.max(1, 2 * pausedMillis)) : 0;
            accept(consumer.poll(Duration.ofMillis(pause ? pausedMillis : MAX_POLL_MILLIS)), assignment);
            partitions = assignment.partitions().size();
            if (System.nanoTime() - committedAt >= COMMIT_NANOS) {
                assignment.commit();
                committedAt = System.nanoTime();
            }
        }
    }

    /** Commits what is done before leaving. It keeps polling, since a commit fails for as long as a rebalance is under way. */
    private void commitTheRest(Consumer<byte[], byte[]> consumer, Assignment assignment) {
        long start = System.nanoTime();
        while ((assignment.isBusy() || !assignment.isCommitted())
                && System.nanoTime() - start < Assignment.COMMIT_WAIT.toNanos()) {
            assignment.commit();
            consumer.pause(assignment.partitions());
            accept(consumer.poll(LAST_POLLS), assignment);
        }
    }

    private void accept(ConsumerRecords<byte[], byte[]> records, Assignment assignment) {
        List<Delivery> readable = new ArrayList<>(records.count());
        try {
            for (TopicPartition partition : records.partitions()) {
                OffsetTracker tracker = assignment.trackerOf(partition);
                records.records(partition).forEach(record -> read(record, tracker, readable));
            }
        } finally {
            parts.inbox.add(this, readable);
        }
    }

    private void read(ConsumerRecord<byte[], byte[]> record, OffsetTracker tracker, List<Delivery> readable) {
        Object element = null;
        Throwable unreadable = null;
        try {
            element = parts.format.read(record.value());
        } catch (RuntimeException | StackOverflowError e) {
            unreadable = e;
        }
        Delivery delivery = new Delivery(element, record, tracker, parts.deadLetters);
        tracker.add(delivery, record);
        if (unreadable == null) {
            readable.add(delivery);
        } else {
            parts.deadLetters.addUnreadable(delivery, record, unreadable);
        }
    }

    /** Has the fetcher commit what is done and leave the group. */
    void end() {
        thread.stop();
        parts.trouble.forget(Trouble.Kind.FETCHING);
    }

    /** Like {@link #end()}, once the consumers have finished what they hold. */
    void endWhenIdle() {
        closed = true;
    }

    void awaitEnd() {
        thread.join(LEAVE_WAIT);
    }

    int partitions() {
        return partitions;
    }
}
