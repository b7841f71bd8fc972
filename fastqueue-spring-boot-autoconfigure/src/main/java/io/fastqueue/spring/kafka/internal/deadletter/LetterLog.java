package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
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
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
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
 * Reads the dead-letter topic and its state topic into a {@link LetterIndex}, and writes {@link Mark}s. It joins no group,
 * commits nothing and adds nothing to the dead-letter topic, so that topic's consumers never notice it. One thread uses it.
 */
final class LetterLog {

    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** Between two wanted records that are further apart than this, it seeks instead of reading on. */
    private static final int MAX_GAP = 100;

    private final Clients clients;
    private final Route route;
    private final String stateTopic;
    private final LetterFormat format;
    private final LetterIndex index;
    private final boolean mayCreate;
    private final IntConsumer onLoss;
    private final Map<TopicPartition, Long> marksReadTo = new HashMap<>();

    /** The ends of the partitions that the index had no room for. */
    private final Map<TopicPartition, Long> unreadEnds = new HashMap<>();

    private @Nullable Uuid lettersId;
    private @Nullable Uuid statesId;
    private @Nullable Consumer<byte[], byte[]> reader;
    private @Nullable DefaultKafkaProducerFactory<byte[], byte[]> producers;

    /** Gives {@code onLoss} the number of open letters whenever it finds some deleted. */
    LetterLog(Clients clients, LetterIndex index, boolean mayCreate, IntConsumer onLoss) {
        this.clients = clients;
        this.route = clients.route();
        this.stateTopic = stateTopicOf(route);
        this.format = new LetterFormat(route);
        this.index = index;
        this.mayCreate = mayCreate;
        this.onLoss = onLoss;
    }

    static String stateTopicOf(Route route) {
        return route.deadLetterTopic() + "-state";
    }

    /** Has the topic's id, since the offsets of one that is created anew start again. */
    private String scope() {
        return lettersId + " " + route.topic() + " " + route.group();
    }

    /** Brings the index up to the present ends of both topics. */
    void catchUp(Admin admin) throws InterruptedException, ExecutionException {
        TopicDescription letters = Topics.describe(admin, route.deadLetterTopic());
        // Listing needs no right to the state topic.
        TopicDescription states = letters == null ? null : Topics.ifAllowed(() -> Topics.describe(admin, stateTopic));
        if (isReplaced(lettersId, letters) || isReplaced(statesId, states)) {
            index.clear();
            marksReadTo.clear();
        }
        lettersId = letters == null ? null : letters.topicId();
        statesId = states == null ? null : states.topicId();
        unreadEnds.clear();
        if (states != null) {
            readMarks(partitionsOf(states));
        }
        if (letters != null) {
            forgetWhatIsGone(admin, letters);
            readLetters(partitionsOf(letters));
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
                    index.apply(mark);
                }
                return true;
            });
            marksReadTo.put(partition, next);
        });
    }

    /** Forgets what a second queue in the same group has consumed and then, as lost, what retention has deleted. */
    private void forgetWhatIsGone(Admin admin, TopicDescription letters)
            throws InterruptedException, ExecutionException {
        Map<TopicPartition, Long> firsts = reader().beginningOffsets(partitionsOf(letters));
        Map<TopicPartition, OffsetAndMetadata> commits =
                Topics.ifAllowed(() -> admin.listConsumerGroupOffsets(route.group())
                        .partitionsToOffsetAndMetadata()
                        .get());
        if (commits != null && !Collections.disjoint(commits.keySet(), firsts.keySet())) {
            TopicIdentity identity =
                    new TopicIdentity(admin.describeCluster().clusterId().get(), letters.topicId());
            commits.forEach((partition, commit) -> {
                if (firsts.containsKey(partition)
                        && commit != null
                        && commit.offset() > 0
                        && !identity.isOfAnotherTopic(commit)) {
                    index.apply(new Mark(Mark.Kind.SETTLED, partition.partition(), 0, commit.offset() - 1));
                }
            });
        }
        List<Mark> warnedOf = new ArrayList<>();
        firsts.forEach((partition, first) -> {
            if (first > 0) {
                LetterIndex.Loss loss = index.expire(partition.partition(), 0, first - 1);
                report(partition.partition(), loss);
                if (loss.unread() > 0) {
                    warnedOf.add(new Mark(Mark.Kind.SETTLED, partition.partition(), 0, first - 1));
                }
            }
        });
        try {
            write(admin, warnedOf);
        } catch (ExecutionException | KafkaException e) {
            // Listing needs no right to the state topic. Without the marks, the next start only warns again.
            KafkaTroubles.log.debug("Queue '" + route.queue() + "' cannot mark deleted records in " + stateTopic, e);
        }
    }

    private void report(int partition, LetterIndex.Loss loss) {
        String subject = "Queue '" + route.queue() + "' ";
        String cause = " dead letter(s), which were deleted from " + route.deadLetterTopic() + "-" + partition;
        String remedy = ". To keep letters, give that topic retention.ms=-1 and retention.bytes=-1.";
        if (loss.letters() > 0) {
            onLoss.accept(loss.letters());
            KafkaTroubles.log.error(
                    subject + "has lost " + loss.letters() + cause + " before a replay or discard" + remedy);
        }
        if (loss.unread() > 0) {
            KafkaTroubles.log.warn(subject + "may have lost up to " + loss.unread() + cause
                    + " before this instance could read them" + remedy);
        }
    }

    private void readLetters(List<TopicPartition> partitions) {
        reader().endOffsets(partitions).forEach((partition, end) -> {
            long next = scan(
                    partition,
                    index.nextToRead(partition.partition()),
                    end,
                    record -> !format.isOurs(record.headers()) || index.add(letterOf(record)));
            index.setReadTo(partition.partition(), next);
            if (next < end) {
                unreadEnds.put(partition, end);
            }
        });
    }

    private Letter letterOf(ConsumerRecord<byte[], byte[]> record) {
        int bytes = Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
        return format.letter(record.partition(), record.offset(), record.timestamp(), bytes, record.headers());
    }

    /** Returns whether the last catch-up stopped short for lack of room. */
    boolean hasUnread() {
        return !unreadEnds.isEmpty();
    }

    /** Marks the letters that the index had no room for as replayed, and returns how many were not yet. */
    int replayUnread(Admin admin) throws InterruptedException, ExecutionException {
        int[] count = {0};
        List<Mark> marks = new ArrayList<>();
        unreadEnds.forEach((partition, end) -> {
            int number = partition.partition();
            long first = index.nextToRead(number);
            scan(partition, first, end, record -> {
                count[0] += format.isOurs(record.headers()) && index.isUnmarked(number, record.offset()) ? 1 : 0;
                return true;
            });
            if (first < end) {
                marks.add(new Mark(Mark.Kind.REPLAY, number, first, end - 1));
            }
        });
        write(admin, marks);
        return count[0];
    }

    /** Returns the records of the first letters that fit a size, and of one at least. It forgets letters that are gone. */
    Map<Letter, ConsumerRecord<byte[], byte[]>> fetch(List<Letter> letters, long maxBytes) {
        int count = 0;
        for (long bytes = 0; count < letters.size() && bytes < maxBytes; count++) {
            bytes += letters.get(count).bytes();
        }
        List<Letter> wanted = letters.subList(0, count);
        List<Letter> sorted = new ArrayList<>(wanted);
        sorted.sort(Letter.BY_PLACE);
        Map<Letter, ConsumerRecord<byte[], byte[]>> found = new HashMap<>();
        for (int from = 0, to = 1; from < count; to++) {
            if (to == count || !areClose(sorted.get(to - 1), sorted.get(to))) {
                fetchRun(sorted.subList(from, to), found);
                from = to;
            }
        }
        Map<Letter, ConsumerRecord<byte[], byte[]>> inOrder = new LinkedHashMap<>();
        Map<Integer, Integer> goneByPartition = new HashMap<>();
        for (Letter letter : wanted) {
            ConsumerRecord<byte[], byte[]> record = found.get(letter);
            if (record == null) {
                index.settle(letter.partition(), letter.offset(), letter.offset() + 1);
                goneByPartition.merge(letter.partition(), 1, Integer::sum);
            } else {
                inOrder.put(letter, record);
            }
        }
        goneByPartition.forEach((partition, gone) -> report(partition, new LetterIndex.Loss(gone, 0)));
        return inOrder;
    }

    private static boolean areClose(Letter one, Letter next) {
        return one.partition() == next.partition() && next.offset() - one.offset() <= MAX_GAP;
    }

    private void fetchRun(List<Letter> run, Map<Letter, ConsumerRecord<byte[], byte[]>> into) {
        Map<Long, Letter> byOffset = new HashMap<>();
        run.forEach(letter -> byOffset.put(letter.offset(), letter));
        Letter first = run.get(0);
        TopicPartition partition = new TopicPartition(route.deadLetterTopic(), first.partition());
        scan(partition, first.offset(), run.get(run.size() - 1).offset() + 1, record -> {
            Letter letter = byOffset.get(record.offset());
            if (letter != null) {
                into.put(letter, record);
            }
            return true;
        });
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

    /** Marks some letters for all instances, and returns their number once the broker has the marks. */
    int mark(Admin admin, Mark.Kind kind, Collection<Letter> letters) throws InterruptedException, ExecutionException {
        write(admin, index.marksFor(kind, letters));
        return letters.size();
    }

    private void write(Admin admin, List<Mark> marks) throws InterruptedException, ExecutionException {
        if (marks.isEmpty()) {
            return;
        }
        if (statesId == null) {
            createStateTopic(admin);
        }
        if (producers == null) {
            producers = clients.producer("dead-letter-marks", DeadLetterTopic.producerSettings());
        }
        try {
            Producer<byte[], byte[]> producer = producers.createProducer();
            List<Future<?>> answers = new ArrayList<>();
            for (Mark mark : marks) {
                answers.add(producer.send(mark.write(stateTopic, scope()), (metadata, error) -> {}));
                if (answers.size() == 1) {
                    answers.get(0).get(); // if it timed out waiting for the topic, so would each of the rest
                }
            }
            for (Future<?> answer : answers) {
                answer.get();
            }
        } catch (ExecutionException | RuntimeException e) {
            closeProducer();
            throw e;
        }
        marks.forEach(index::apply);
    }

    /** A broker that created it unasked would let the marks expire, and settled letters would come back. */
    private void createStateTopic(Admin admin) throws InterruptedException, ExecutionException {
        if (Topics.describe(admin, stateTopic) != null) {
            return;
        }
        if (!mayCreate) {
            throw new KafkaException("Create the topic '" + stateTopic + "' with cleanup.policy=compact");
        }
        Map<String, String> compacted = Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT);
        clients.withTopicAdmin(
                creator -> Topics.createLike(creator, route.topic(), stateTopic, Optional.of(1), compacted));
    }

    private Consumer<byte[], byte[]> reader() {
        if (reader == null) {
            reader = clients.reader("dead-letter-reader");
        }
        return reader;
    }

    /** Closes the clients. The next call makes new ones, with the settings of that time. */
    @SuppressWarnings("deprecation") // the only timed close of Kafka 3
    void disconnect() {
        Consumer<byte[], byte[]> consumer = reader;
        reader = null;
        closeProducer();
        if (consumer != null) {
            RetryingThread.close(() -> consumer.close(Duration.ZERO));
        }
    }

    private void closeProducer() {
        if (producers != null) {
            RetryingThread.close(producers::reset);
            producers = null;
        }
    }
}
