package io.fastqueue.spring.kafka.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Asks the broker for the group's lag every few seconds, without joining the group. It is also what notices an outage,
 * since the producer and the consumer wait one out in silence.
 */
final class LagMonitor {

    /**
     * One measurement of the lag.
     *
     * @param startedAt the {@link System#nanoTime()} before it
     * @param sent how many elements of this instance were acknowledged by then
     */
    private record Reading(
            long startedAt, long sent, @Nullable Long lag) {}

    private static final long INTERVAL_MILLIS = 2000;
    private static final long MIN_INTERVAL_MILLIS = 20;
    private static final long STALL_SECONDS = 10;

    private final Clients clients;
    private final Route route;
    private final Sender<?> sender;
    private final BooleanSupplier fetching;
    private final Trouble trouble;
    private final RetryingThread thread;
    private final Semaphore wanted = new Semaphore(0);
    private volatile @Nullable Reading reading;

    // Only the thread uses these.
    private long lastSent;
    private long progressAt = System.nanoTime();

    LagMonitor(Clients clients, Sender<?> sender, BooleanSupplier fetching, Trouble trouble) {
        this.clients = clients;
        this.route = clients.route();
        this.sender = sender;
        this.fetching = fetching;
        this.trouble = trouble;
        this.thread = new RetryingThread(route.queue() + "-lag-monitor", this::run, error -> {
            reading = null;
            boolean refused = error.getCause() instanceof AuthorizationException;
            trouble.forget(refused ? Trouble.Kind.BROKER : Trouble.Kind.RIGHTS);
            trouble.report(refused ? Trouble.Kind.RIGHTS : Trouble.Kind.BROKER, error);
        });
    }

    void start() {
        thread.start();
    }

    private void run() throws InterruptedException, ExecutionException {
        clients.withAdmin("lag-monitor", admin -> {
            progressAt = System.nanoTime();
            while (!thread.isStopping()) {
                measure(admin);
                Thread.sleep(MIN_INTERVAL_MILLIS);
                boolean unused = wanted.tryAcquire(INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
                wanted.drainPermits();
            }
        });
    }

    private void measure(Admin admin) throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        long sent = sender.sent();
        boolean exists = true;
        Long lag = null;
        try {
            lag = lag(admin);
        } catch (ExecutionException e) {
            exists = !(e.getCause() instanceof UnknownTopicOrPartitionException);
            // An instance that only pushes may have no right to the group.
            if (exists && !(e.getCause() instanceof GroupAuthorizationException)) {
                throw e;
            }
        }
        reading = new Reading(start, sent, exists ? lag : Long.valueOf(0));
        trouble.clear(Trouble.Kind.BROKER);
        trouble.clear(Trouble.Kind.RIGHTS);
        checkForStall(exists, sent, start);
    }

    /** A broker that answers may still lack the topic, or the replicas to acknowledge with. */
    private void checkForStall(boolean exists, long sent, long now) {
        boolean stalled = (sent == lastSent && sender.unsent() > 0 && !sender.isBlocked())
                || (!exists && fetching.getAsBoolean());
        lastSent = sent;
        if (!stalled) {
            progressAt = now;
            trouble.clear(Trouble.Kind.TOPIC);
        } else if (now - progressAt > TimeUnit.SECONDS.toNanos(STALL_SECONDS)) {
            String topic = "'" + route.topic() + "'";
            trouble.report(
                    Trouble.Kind.TOPIC,
                    exists
                            ? topic + " has acknowledged nothing for over " + STALL_SECONDS + " s"
                            : topic + " does not exist");
        }
    }

    private long lag(Admin admin) throws InterruptedException, ExecutionException {
        List<TopicPartition> partitions =
                admin.describeTopics(List.of(route.topic())).allTopicNames().get().values().stream()
                        .flatMap(topic -> topic.partitions().stream())
                        .map(partition -> new TopicPartition(route.topic(), partition.partition()))
                        .toList();
        Map<TopicPartition, ListOffsetsResultInfo> first = offsets(admin, partitions, OffsetSpec.earliest());
        Map<TopicPartition, OffsetAndMetadata> committed = admin.listConsumerGroupOffsets(route.group())
                .partitionsToOffsetAndMetadata()
                .get();
        Map<TopicPartition, ListOffsetsResultInfo> ends = offsets(admin, partitions, OffsetSpec.latest());
        long lag = 0;
        for (TopicPartition partition : partitions) {
            OffsetAndMetadata done = committed.get(partition);
            long from =
                    Math.max(Objects.requireNonNull(first.get(partition)).offset(), done == null ? 0 : done.offset());
            lag += Math.max(0, Objects.requireNonNull(ends.get(partition)).offset() - from);
        }
        return lag;
    }

    private static Map<TopicPartition, ListOffsetsResultInfo> offsets(
            Admin admin, List<TopicPartition> partitions, OffsetSpec which)
            throws InterruptedException, ExecutionException {
        Map<TopicPartition, OffsetSpec> query = partitions.stream().collect(Collectors.toMap(key -> key, key -> which));
        return admin.listOffsets(query).all().get();
    }

    @Nullable
    Long lag() {
        Reading last = reading;
        return last == null ? null : last.lag;
    }

    /** Returns whether a measurement after a time found no lag, and nothing was pushed since. If not, it asks for a new one. */
    boolean isExhaustedSince(long nanos) {
        Reading last = reading;
        if (last != null
                && last.startedAt - nanos >= 0
                && Objects.equals(last.lag, 0L)
                && sender.unsent() == 0
                && sender.sent() == last.sent) {
            return true;
        }
        wanted.release();
        return false;
    }

    void finish() {
        thread.abort();
    }
}
