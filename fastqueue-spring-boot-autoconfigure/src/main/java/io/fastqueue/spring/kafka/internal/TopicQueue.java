package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.ConsumerView;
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
import io.fastqueue.spring.kafka.internal.health.LagMonitor;
import io.fastqueue.spring.kafka.internal.health.TopicWatch;
import io.fastqueue.spring.kafka.internal.producer.Outbox;
import io.fastqueue.spring.kafka.internal.producer.Outgoing;
import io.fastqueue.spring.kafka.internal.producer.Sender;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.DurableSource.Metric;
import io.fastqueue.worker.internal.WrappingQueue;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@link KafkaQueue}: its pushes go to an outbox, and its pops to an inbox. It touches no network until it starts. */
public final class TopicQueue<T> extends WrappingQueue<T> implements KafkaQueue<T> {

    private final Route route;
    private final RecordFormat format;
    private final KafkaTroubles trouble;
    private final Outbox<T> outbox;
    private final Sender<T> sender;
    private final Inbox inbox;
    private final ConsumerView view;
    private final DeadLetterKeeper letterKeeper;
    private final DeadLetterTopic deadLetterTopic;
    private final DeadLetters<Object> deadLetters;
    private final OffsetResets resets;
    private final Membership membership;
    private final TopicWatch lagMonitor;
    private final AtomicBoolean shutDown = new AtomicBoolean();

    /** Creates a queue with no rate or byte limit. It creates its dead-letter topic only if {@code mayCreateTopic}. */
    TopicQueue(Clients clients, LagMonitor monitor, RecordFormat format, Outbox<T> outbox, boolean mayCreateTopic) {
        this.route = clients.route();
        this.format = format;
        trouble = new KafkaTroubles(route.queue());
        this.outbox = outbox;
        sender = new Sender<>(outbox, clients, format, trouble);
        inbox = new Inbox(route.queue());
        view = withContexts(inbox.view, format.contexts());
        letterKeeper = new DeadLetterKeeper(clients, format, inbox, trouble, mayCreateTopic);
        deadLetterTopic = letterKeeper.topic;
        deadLetters = new KafkaDeadLetters(letterKeeper, DeadLetterCatalog.of(unsendable()));
        resets = new OffsetResets(route.queue());
        membership = new Membership(new Fetcher.Parts(clients, format, inbox, letterKeeper, resets, trouble));
        lagMonitor = new TopicWatch(
                monitor, clients, sender, inbox::isFetching, new Backlog(membership::firstWaiting), trouble);
    }

    /** Only a partition keeps an order, so this gives the records the key, unless {@code kafka.key} has given them one. */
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
        lagMonitor.start();
        letterKeeper.start();
    }

    @Override
    public void suspend(Duration timeout) {
        membership.suspend();
        sender.suspend(timeout);
        membership.awaitDetached();
        letterKeeper.suspend();
        lagMonitor.suspend();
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
        lagMonitor.finish();
        return left;
    }

    @Override
    @SuppressWarnings("unchecked")
    protected IQueue<Object> inbound() {
        return (IQueue<Object>) (IQueue<?>) outbox.queue();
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
    protected Outgoing wrap(T element) {
        return outbox.wrap(element);
    }

    /** The byte budget gets the object that was pushed, and later callers a copy, so that the outbox holds only bytes. */
    @Override
    @SuppressWarnings("unchecked")
    protected T unwrap(Object item) {
        Outgoing outgoing = (Outgoing) item;
        T pushed = (T) outgoing.unmeasured;
        outgoing.unmeasured = null;
        return pushed != null
                ? pushed
                : (T) format.read(Objects.requireNonNull(outgoing.element()).value());
    }

    @Override
    protected Object leftover(Object item) {
        return format.readOrBytes(
                Objects.requireNonNull(((Outgoing) item).element()).value());
    }

    @Override
    protected void budgetChanged() {
        outbox.budgetChanged();
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        Objects.requireNonNull(element, "element");
        if (!outbox.isPersistent()) {
            startSending(); // the caller may wait for the broker while the application is still starting
        }
        return outbox.pushDurably(element);
    }

    @Override
    public QueueStats stats() {
        return stats("kafka", outbox.queue().stats(), inbox.queue.stats(), inbox.delivered());
    }

    @Override
    public KafkaStats kafkaStats() {
        return new KafkaStats(
                route.topic(),
                route.group(),
                route.deadLetterTopic(),
                lagMonitor.lag(),
                sender.unsent(),
                sender.sent(),
                unsendable().size(),
                membership.partitions(),
                fetched(),
                deadLetterTopic.written(),
                resets.expired(),
                currentTrouble());
    }

    private @Nullable String currentTrouble() {
        String local = outbox.trouble();
        String remote = trouble.current();
        return local == null ? remote : remote == null ? local : local + "; " + remote;
    }

    @Override
    public Report report() {
        KafkaStats stats = kafkaStats();
        double lag = Objects.<Number>requireNonNullElse(stats.lag(), Double.NaN).doubleValue();
        Diagnosis local = outbox.diagnosis();
        List<Metric> metrics = List.of(
                new Metric(
                        "up", false, "1, or 0 while there is trouble with the broker", stats.trouble() == null ? 1 : 0),
                new Metric("lag", false, "Records that the group has not committed", lag),
                new Metric("unsent", false, "Elements accepted and not yet acknowledged", (double) stats.unsent()),
                new Metric("unsendable", false, "Elements kept because they could not be sent", stats.unsendable()),
                new Metric("partitions", false, "Partitions that this instance consumes", stats.partitions()),
                new Metric("expired", true, "Records deleted before the group consumed them", (double) stats.expired()),
                new Metric("sent", true, "Elements acknowledged by the broker", (double) stats.sent()),
                new Metric("dead.lettered", true, "Records written to the dead-letter topic", (double)
                        stats.deadLettered()));
        return new Report(
                stats,
                local != null ? local : trouble.diagnosis(),
                local == null,
                new Diagnosis("gets more than Kafka takes", "Check the broker"),
                lagMonitor.waiting(),
                Stream.concat(metrics.stream(), outbox.metrics().stream()).toList());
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
        return outbox.unsendable();
    }

    @Override
    public void close() {
        outbox.queue().close();
        membership.close();
    }

    @Override
    protected ConsumerView consumerView() {
        return view;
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
        return lagMonitor.isExhaustedSince(nanos) && !letterKeeper.open.hasReplays();
    }

    @Override
    public int fetched() {
        return inbox.queue.size();
    }

    @Override
    public boolean isSaturated() {
        return inbox.isPaused();
    }

    @Override
    public String toString() {
        return "KafkaQueue[" + name() + ", topic " + route.topic() + "]";
    }
}
