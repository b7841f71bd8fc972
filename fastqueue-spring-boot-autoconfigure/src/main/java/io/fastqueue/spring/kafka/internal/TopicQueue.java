package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.disk.DiskStats;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.KafkaStats;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.consumer.Fetcher;
import io.fastqueue.spring.kafka.internal.consumer.Inbox;
import io.fastqueue.spring.kafka.internal.consumer.Membership;
import io.fastqueue.spring.kafka.internal.consumer.OffsetResets;
import io.fastqueue.spring.kafka.internal.deadletter.DeadLetterKeeper;
import io.fastqueue.spring.kafka.internal.deadletter.DeadLetterTopic;
import io.fastqueue.spring.kafka.internal.deadletter.KafkaDeadLetters;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.spring.kafka.internal.health.Backlog;
import io.fastqueue.spring.kafka.internal.health.TopicMonitor;
import io.fastqueue.spring.kafka.internal.producer.LocalQueue;
import io.fastqueue.spring.kafka.internal.producer.OutgoingRecord;
import io.fastqueue.spring.kafka.internal.producer.Sender;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import io.fastqueue.worker.internal.durable.DurableBackend;
import io.fastqueue.worker.internal.durable.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.durable.DurableSource.Metric;
import io.fastqueue.worker.internal.durable.WrappingQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A {@link KafkaQueue}: its pushes go to a {@link LocalQueue}, and its pops to an {@link Inbox}. It touches no network until it starts. */
public final class TopicQueue<T> extends WrappingQueue<T> implements KafkaQueue<T> {

    private final Route route;
    private final RecordFormat format;
    private final @Nullable Function<Object, @Nullable Object> key;
    private final KafkaTroubles troubles;
    private final LocalQueue<T> local;
    private final Sender sender;
    private final Inbox inbox;
    private final Backend backend;
    private final DeadLetterKeeper letterKeeper;
    private final DeadLetterTopic deadLetterTopic;
    private final DeadLetters<Object> deadLetters;
    private final OffsetResets resets;
    private final Membership membership;
    private final TopicMonitor monitor;
    private final AtomicBoolean shutDown = new AtomicBoolean();

    /** Creates a queue with no rate or byte limit. It creates its dead-letter topic only if {@code mayCreateTopic}. */
    TopicQueue(
            Clients clients,
            RecordFormat format,
            LocalQueue<T> local,
            @Nullable Function<Object, @Nullable Object> key,
            boolean mayCreateTopic) {
        this.key = key;
        this.route = clients.route();
        this.format = format;
        troubles = new KafkaTroubles(route.queue());
        this.local = local;
        sender = new Sender(local, clients, format, troubles);
        inbox = new Inbox(route.queue(), format::hasKey);
        backend = new TopicBackend();
        letterKeeper = new DeadLetterKeeper(clients, format, inbox, troubles, mayCreateTopic);
        deadLetterTopic = letterKeeper.topic;
        deadLetters = new KafkaDeadLetters(letterKeeper, DeadLetterCatalog.of(unsendable()));
        resets = new OffsetResets(route.queue());
        monitor = new TopicMonitor(clients, sender, new Backlog(inbox::firstWaiting), troubles);
        membership = new Membership(new Fetcher.Parts(
                clients,
                format,
                inbox,
                monitor,
                deadLetterTopic,
                letterKeeper::pausesFetching,
                letterKeeper.replays::partitionsAssigned,
                resets,
                troubles));
    }

    /** Kafka keeps order only within a partition, so the consumer's key becomes the records' key, unless {@code kafka.key} is set. */
    @Override
    public boolean keyBy(Function<Object, ? extends @Nullable Object> key) {
        boolean hadKey = format.hasKey();
        format.keyBy(key);
        return hadKey || !sender.isStarted();
    }

    @Override
    public void start() {
        startSending();
        deadLetterTopic.resume();
        membership.resume();
    }

    private void startSending() {
        sender.start();
        monitor.start();
        letterKeeper.start();
    }

    @Override
    public void suspend(Duration timeout) {
        membership.suspend();
        sender.suspend(timeout);
        membership.awaitDetached();
        letterKeeper.suspend();
        monitor.suspend();
    }

    @Override
    public List<Leftover<?>> shutdown(Duration timeout) {
        if (shutDown.getAndSet(true)) {
            return List.of();
        }
        close();
        List<Leftover<?>> left = sender.finish(timeout);
        membership.finish();
        letterKeeper.finish();
        monitor.finish();
        return left;
    }

    @Override
    @SuppressWarnings("unchecked")
    protected IQueue<Object> inbound() {
        return (IQueue<Object>) (IQueue<?>) local.queue();
    }

    @Override
    @SuppressWarnings("unchecked")
    protected IQueue<Object> outbound() {
        return (IQueue<Object>) (IQueue<?>) inbox.queue;
    }

    @Override
    protected IQueue<Object> popping() {
        membership.pop();
        return outbound();
    }

    @Override
    protected OutgoingRecord wrap(T element) {
        return local.wrap(element);
    }

    @Override
    protected T unwrap(Object item) {
        return local.unwrap((OutgoingRecord) item);
    }

    @Override
    protected Object leftover(Object item) {
        return format.readOrBytes(((OutgoingRecord) item).requireValue());
    }

    @Override
    protected void budgetChanged() {
        local.budgetChanged();
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        Objects.requireNonNull(element, "element");
        if (!local.isOnDisk()) {
            startSending(); // the caller may wait for the broker while the application is still starting
        }
        return local.pushDurably(element);
    }

    @Override
    public QueueStats stats() {
        return stats("kafka", local.queue().stats(), inbox.queue.stats(), inbox.delivered());
    }

    @Override
    public KafkaStats kafkaStats() {
        return new KafkaStats(
                route.topic(),
                route.group(),
                route.deadLetterTopic(),
                monitor.lag(),
                sender.unsent(),
                sender.sent(),
                unsendable().size(),
                membership.partitions(),
                inbox.queue.size(),
                deadLetterTopic.written(),
                resets.expired(),
                currentTrouble());
    }

    private @Nullable String currentTrouble() {
        Report disk = local.diskReport();
        String onDisk = disk == null ? null : ((DiskStats) disk.details()).trouble();
        String remote = troubles.current();
        return onDisk == null ? remote : remote == null ? onDisk : onDisk + "; " + remote;
    }

    @Override
    public Report report() {
        KafkaStats stats = kafkaStats();
        double lag = Objects.<Number>requireNonNullElse(stats.lag(), Double.NaN).doubleValue();
        Report disk = local.diskReport();
        Diagnosis onDisk = disk == null ? null : disk.trouble();
        List<Metric> metrics = new ArrayList<>(List.of(
                new Metric(
                        "up", false, "1, or 0 while there is trouble with the broker", stats.trouble() == null ? 1 : 0),
                new Metric("lag", false, "Records that the group has not committed", lag),
                new Metric("unsent", false, "Elements accepted and not yet acknowledged", (double) stats.unsent()),
                new Metric("unsendable", false, "Elements kept because they could not be sent", stats.unsendable()),
                new Metric("partitions", false, "Partitions that this instance consumes", stats.partitions()),
                new Metric("expired", true, "Records deleted before the group consumed them", (double) stats.expired()),
                new Metric("sent", true, "Elements acknowledged by the broker", (double) stats.sent()),
                new Metric("dead.lettered", true, "Records written to the dead-letter topic", (double)
                        stats.deadLettered())));
        for (Metric each : disk == null ? List.<Metric>of() : disk.metrics()) {
            metrics.add(new Metric("disk." + each.name(), each.isCounter(), each.description(), each.value()));
        }
        Duration inSender = local.queue().stats().heldAge();
        return new Report(
                stats,
                onDisk != null ? onDisk : troubles.diagnosis(),
                onDisk == null,
                new Diagnosis("gets elements faster than Kafka accepts them", "Check the broker"),
                disk != null && disk.oldestAge().compareTo(inSender) > 0 ? disk.oldestAge() : inSender,
                monitor.waiting(),
                metrics);
    }

    @Override
    public DeadLetters<Object> deadLetters() {
        return deadLetters;
    }

    @Override
    public DeadLetterBounds deadLetterBounds() {
        return letterKeeper.bounds;
    }

    @Override
    public DeadLetters<T> unsendable() {
        return local.unsendable();
    }

    @Override
    public void close() {
        local.queue().close();
        membership.close();
    }

    @Override
    protected Backend backend() {
        return backend;
    }

    /** What workers take from: the inbox, which the group's member fills for as long as one of them is attached. */
    private final class TopicBackend extends DurableBackend {

        TopicBackend() {
            super(inbox.queue, format.contexts());
        }

        /** While fetching is paused, a batch cannot grow beyond what the inbox has. */
        @Override
        public long delay(int count) {
            return super.delay(count > 1 && inbox.isPaused() ? Math.max(1, Math.min(count, depth())) : count);
        }

        @Override
        public @Nullable Function<Object, @Nullable Object> key() {
            return key;
        }

        @Override
        public boolean isSaturated() {
            return inbox.isSaturated();
        }

        @Override
        public int capacity() {
            return TopicQueue.this.capacity();
        }

        @Override
        public void attach(Object consumer) {
            start();
            membership.attach(consumer);
        }

        @Override
        public void beginDrain(Object consumer) {
            membership.beginDrain(consumer);
        }

        @Override
        public void detach(Object consumer) {
            membership.detach(consumer);
        }

        @Override
        public void awaitDetached() {
            membership.awaitDetached();
        }

        @Override
        public boolean isExhaustedSince(long nanos) {
            return monitor.isExhaustedSince(nanos) && !letterKeeper.open.hasReplays();
        }
    }

    @Override
    public String toString() {
        return "KafkaQueue[" + name() + ", topic " + route.topic() + "]";
    }
}
