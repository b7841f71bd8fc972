package io.fastqueue.spring.kafka.internal.deadletter;

import static io.fastqueue.spring.kafka.internal.client.AdminClients.await;

import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

/**
 * Reads the dead-letter topic and its state topic into the {@link OpenDeadLetters}, and writes {@link Mark}s. It joins
 * no group, commits nothing and adds nothing to the dead-letter topic, so that topic's consumers never notice it. One
 * thread uses it.
 */
final class DeadLetterLog implements AutoCloseable {

    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** Between two wanted records that are further apart than this, it seeks instead of reading on. */
    private static final int MAX_GAP = 100;

    private final Clients clients;
    private final Route route;
    private final String stateTopic;
    private final DeadLetterHeaders format;
    private final OpenDeadLetters open;
    private final boolean mayCreate;

    /** Makes its producer at the first mark after each reset. */
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;

    private final AtomicLong expired = new AtomicLong();
    private final Map<TopicPartition, Long> marksReadTo = new HashMap<>();

    private AdminClients.@Nullable Shared client;
    private @Nullable Uuid deadLetterTopicId;
    private @Nullable Uuid stateTopicId;
    private @Nullable Consumer<byte[], byte[]> reader;

    DeadLetterLog(Clients clients, OpenDeadLetters open, boolean mayCreate) {
        this.clients = clients;
        this.route = clients.route();
        this.stateTopic = stateTopicOf(route);
        this.format = new DeadLetterHeaders(route);
        this.open = open;
        this.mayCreate = mayCreate;
        this.producers = clients.producer("dead-letter-marks", DeadLetterTopic.producerSettings(false));
    }

    Admin admin() {
        if (client == null) {
            client = clients.admin("letter-keeper");
        }
        return client.admin;
    }

    /** Returns how many open dead letters it has found deleted from the topic. */
    long expired() {
        return expired.get();
    }

    static String stateTopicOf(Route route) {
        return route.deadLetterTopic() + "-state";
    }

    /**
     * Says whose dead letters a mark is about. It has the topic's id, since the offsets of one that is created anew
     * start again.
     */
    private String scope() {
        return deadLetterTopicId + " " + route.topic() + " " + route.group();
    }

    /** Brings the open dead letters up to the present ends of both topics. */
    void catchUp() {
        TopicDescription deadLetterTopic = AdminClients.describe(admin(), route.deadLetterTopic(), false);
        // Listing needs no right to the state topic.
        TopicDescription states = deadLetterTopic == null
                ? null
                : Topics.ifAllowed(() -> AdminClients.describe(admin(), stateTopic, false));
        if (isReplaced(deadLetterTopicId, deadLetterTopic) || isReplaced(stateTopicId, states)) {
            open.clear();
            marksReadTo.clear();
        }
        deadLetterTopicId = deadLetterTopic == null ? null : deadLetterTopic.topicId();
        stateTopicId = states == null ? null : states.topicId();
        if (states != null) {
            readMarks(partitionsOf(states));
        }
        if (deadLetterTopic != null) {
            open.numberFor(deadLetterTopic.topicId());
            forgetWhatIsGone(deadLetterTopic);
            readDeadLetters(partitionsOf(deadLetterTopic));
        }
    }

    private static boolean isReplaced(@Nullable Uuid known, @Nullable TopicDescription topic) {
        return known != null && (topic == null || !known.equals(topic.topicId()));
    }

    private static List<TopicPartition> partitionsOf(TopicDescription topic) {
        return topic.partitions().stream()
                .map(info -> new TopicPartition(topic.name(), info.partition()))
                .toList();
    }

    private void readMarks(List<TopicPartition> partitions) {
        String scope = scope();
        reader().endOffsets(partitions).forEach((partition, end) -> {
            long next = scan(partition, marksReadTo.getOrDefault(partition, 0L), end, record -> {
                Mark mark = Mark.read(record, scope);
                if (mark != null) {
                    open.apply(mark);
                }
                return true;
            });
            marksReadTo.put(partition, next);
        });
    }

    /** Forgets what a second queue in the same group has consumed and then, as lost, what retention has deleted. */
    private void forgetWhatIsGone(TopicDescription deadLetterTopic) {
        Map<TopicPartition, Long> firsts = reader().beginningOffsets(partitionsOf(deadLetterTopic));
        Map<TopicPartition, OffsetAndMetadata> commits = Topics.ifAllowed(
                () -> await(admin().listConsumerGroupOffsets(route.group()).partitionsToOffsetAndMetadata()));
        if (commits != null && !Collections.disjoint(commits.keySet(), firsts.keySet())) {
            TopicIdentity identity = new TopicIdentity(AdminClients.clusterOf(admin()), deadLetterTopic.topicId());
            commits.forEach((partition, commit) -> {
                if (firsts.containsKey(partition) && commit != null && !identity.isOfAnotherTopic(commit)) {
                    open.settle(partition.partition(), 0, commit.offset());
                }
            });
        }
        List<Mark> warnedOf = new ArrayList<>();
        firsts.forEach((partition, first) -> {
            if (first > 0) {
                OpenDeadLetters.Expiry loss = open.expireBefore(partition.partition(), first);
                report(partition.partition(), loss);
                if (loss.unread() > 0) {
                    warnedOf.add(new Mark(Mark.Kind.SETTLED, partition.partition(), 0, first - 1));
                }
            }
        });
        try {
            write(warnedOf);
        } catch (KafkaException e) {
            // Listing needs no right to the state topic. Without the marks, the next start only warns again.
            KafkaTroubles.log.debug("Queue '" + route.queue() + "' cannot mark deleted records in " + stateTopic, e);
        }
    }

    private void report(int partition, OpenDeadLetters.Expiry loss) {
        String subject = "Queue '" + route.queue() + "' ";
        String cause = " dead letter(s), which were deleted from " + route.deadLetterTopic() + "-" + partition;
        String remedy = ". To keep dead letters, give that topic retention.ms=-1 and retention.bytes=-1.";
        if (loss.listed() > 0) {
            expired.addAndGet(loss.listed());
            KafkaTroubles.log.error(
                    subject + "has lost " + loss.listed() + cause + " before a replay or discard" + remedy);
        }
        if (loss.unread() > 0) {
            KafkaTroubles.log.warn(subject + "may have lost up to " + loss.unread() + cause
                    + " before this instance could read them" + remedy);
        }
    }

    private void readDeadLetters(List<TopicPartition> partitions) {
        reader().endOffsets(partitions).forEach((partition, end) -> {
            long next = scan(
                    partition,
                    open.nextToRead(partition.partition()),
                    end,
                    record -> !format.isOurs(record.headers()) || open.add(deadLetterOf(record)));
            open.setReadTo(partition.partition(), next);
        });
    }

    private TopicDeadLetter deadLetterOf(ConsumerRecord<byte[], byte[]> record) {
        int bytes = Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
        return format.deadLetter(record.partition(), record.offset(), record.timestamp(), bytes, record.headers());
    }

    /**
     * Returns the records of the first dead letters that fit a size, and of one at least. It forgets dead letters that
     * are gone.
     */
    Map<TopicDeadLetter, ConsumerRecord<byte[], byte[]>> fetch(List<TopicDeadLetter> deadLetters, long maxBytes) {
        int count = 0;
        for (long bytes = 0; count < deadLetters.size() && bytes < maxBytes; count++) {
            bytes += deadLetters.get(count).bytes();
        }
        List<TopicDeadLetter> wanted = deadLetters.subList(0, count);
        Map<Integer, TreeMap<Long, ConsumerRecord<byte[], byte[]>>> found = new HashMap<>();
        wanted.forEach(each -> found.computeIfAbsent(each.partition(), unused -> new TreeMap<>())
                .put(each.offset(), null));
        found.forEach(this::fill);
        Map<TopicDeadLetter, ConsumerRecord<byte[], byte[]>> inOrder = new LinkedHashMap<>();
        Map<Integer, Integer> goneByPartition = new HashMap<>();
        for (TopicDeadLetter deadLetter : wanted) {
            ConsumerRecord<byte[], byte[]> record =
                    Objects.requireNonNull(found.get(deadLetter.partition())).get(deadLetter.offset());
            if (record == null) {
                open.settle(deadLetter.partition(), deadLetter.offset(), deadLetter.offset() + 1);
                goneByPartition.merge(deadLetter.partition(), 1, Integer::sum);
            } else {
                inOrder.put(deadLetter, record);
            }
        }
        goneByPartition.forEach((partition, gone) -> report(partition, new OpenDeadLetters.Expiry(gone, 0)));
        return inOrder;
    }

    /** Reads the records at some offsets of a partition, and leaves null for those that are gone. */
    private void fill(int partition, NavigableMap<Long, ConsumerRecord<byte[], byte[]>> byOffset) {
        TopicPartition source = new TopicPartition(route.deadLetterTopic(), partition);
        for (Long from = byOffset.firstKey(); from != null; ) {
            from = byOffset.ceilingKey(scan(source, from, byOffset.lastKey() + 1, record -> {
                byOffset.replace(record.offset(), record);
                return byOffset.ceilingKey(record.offset()) - record.offset() <= MAX_GAP;
            }));
        }
    }

    /** Shows a visitor the records from one offset to before another, until it refuses one. Returns where to go on. */
    private long scan(
            TopicPartition partition, long from, long end, Predicate<ConsumerRecord<byte[], byte[]>> visitor) {
        if (from >= end) {
            return from;
        }
        Consumer<byte[], byte[]> consumer = reader();
        consumer.assign(List.of(partition));
        consumer.seek(partition, from);
        long progressAt = System.nanoTime();
        for (long next = from; next < end; ) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                if (record.offset() < end && !visitor.test(record)) {
                    return record.offset();
                }
            }
            long position = consumer.position(partition);
            if (position > next) {
                next = position;
                progressAt = System.nanoTime();
            } else if (System.nanoTime() - progressAt > PATIENCE.toNanos()) {
                throw new TimeoutException(partition + " gave no records for " + PATIENCE.toSeconds() + " s");
            }
        }
        return end;
    }

    /** Marks some dead letters for all instances, and returns once the broker has the marks. */
    void mark(Mark.Kind kind, Collection<TopicDeadLetter> deadLetters) {
        write(open.marksFor(kind, deadLetters));
    }

    private void write(List<Mark> marks) {
        if (marks.isEmpty()) {
            return;
        }
        if (stateTopicId == null) {
            createStateTopic();
        }

        try {
            Producer<byte[], byte[]> producer = producers.createProducer();
            producer.partitionsFor(stateTopic); // if this times out waiting for the topic, so would each send
            marks.stream()
                    .map(mark -> producer.send(mark.write(stateTopic, scope()), (metadata, error) -> {}))
                    .toList()
                    .forEach(AdminClients::await);
        } catch (RuntimeException e) {
            RetryingThread.close(producers::reset);
            throw e;
        }
        marks.forEach(open::apply);
    }

    /** A broker that created it unasked would let the marks expire, and settled dead letters would come back. */
    private void createStateTopic() {
        if (AdminClients.describe(admin(), stateTopic, false) != null) {
            return;
        }
        if (!mayCreate) {
            throw new KafkaException("Create the topic '" + stateTopic + "' with cleanup.policy=compact");
        }
        Map<String, String> compacted = Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT);
        clients.withTopicAdmin(
                creator -> Topics.createLike(creator, route.topic(), stateTopic, Optional.of(1), List.of(compacted)));
    }

    private Consumer<byte[], byte[]> reader() {
        if (reader == null) {
            reader = clients.reader("dead-letter-reader");
        }
        return reader;
    }

    /** Closes the clients. The next call makes new ones, with the settings of that time. */
    @Override
    @SuppressWarnings({"deprecation", "try"}) // the only timed close of Kafka 3
    public void close() {
        Consumer<byte[], byte[]> consumer = reader;
        try (AdminClients.Shared borrowed = client) {
            reader = null;
            client = null;
            RetryingThread.close(producers::reset);
            if (consumer != null) {
                RetryingThread.close(() -> consumer.close(Duration.ZERO));
            }
        }
    }
}
