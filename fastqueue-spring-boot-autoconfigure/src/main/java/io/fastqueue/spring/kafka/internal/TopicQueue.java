package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.Consumable;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.KafkaStats;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DurableSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A {@link KafkaQueue}: its pushes go to an outbox, and its pops to an inbox. It touches no network until it starts. */
public final class TopicQueue<T> extends Consumable implements KafkaQueue<T>, DurableSource {

    private final Route route;
    private final RecordFormat format;
    private final Trouble trouble;
    private final IQueue<Outgoing<T>> outbox;
    private final Sender<T> sender;
    private final Inbox inbox;
    private final DeadLetterTopic deadLetterTopic;
    private final Membership membership;
    private final LagMonitor lagMonitor;
    private final AtomicBoolean shutDown = new AtomicBoolean();

    /** Creates a queue with no rate or byte limit. It creates its dead-letter topic only if {@code mayCreateTopic}. */
    TopicQueue(
            Clients clients,
            RecordFormat format,
            int capacity,
            Overflow overflow,
            DeadLetterOverflow deadLetterOverflow,
            boolean mayCreateTopic) {
        this.route = clients.route();
        this.format = format;
        trouble = new Trouble(route.queue());
        outbox = QueueBuilder.<Outgoing<T>>named(route.queue())
                .capacity(capacity)
                .overflow(overflow)
                .build();
        sender = new Sender<>(outbox, clients, format, trouble, deadLetterOverflow);
        inbox = new Inbox(route.queue());
        deadLetterTopic = new DeadLetterTopic(clients, trouble, mayCreateTopic);
        membership = new Membership(new Fetcher.Parts(clients, format, inbox, deadLetterTopic, trouble));
        lagMonitor = new LagMonitor(clients, sender, inbox::isFetching, trouble);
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
        sender.start();
        lagMonitor.start();
    }

    @Override
    public List<Leftover<?>> shutdown(Duration timeout) {
        if (shutDown.getAndSet(true)) {
            return List.of();
        }
        close();
        List<Leftover<?>> left = sender.finish(timeout);
        membership.finish();
        deadLetterTopic.finish();
        lagMonitor.finish();
        return left;
    }

    @Override
    public boolean push(T element) {
        return outbox.push(new Outgoing<>(element, null));
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        CompletableFuture<Void> durable = new CompletableFuture<>();
        start(); // the caller may wait for it while the application is still starting
        if (!ProducerRules.pushAtOnce((Consumable) outbox, sender.durable(element, durable))) {
            durable.completeExceptionally(new NotDurableException(name(), NotDurableException.Reason.REFUSED, null));
        }
        return durable;
    }

    @Override
    public boolean tryPush(T element) {
        return outbox.tryPush(new Outgoing<>(element, null));
    }

    @Override
    public boolean waitPush(T element, Duration timeout) throws InterruptedException {
        return outbox.waitPush(new Outgoing<>(element, null), timeout);
    }

    @Override
    public int tryPushBulk(List<? extends T> elements) {
        return outbox.tryPushBulk(outgoing(elements));
    }

    @Override
    public int waitPushBulk(List<? extends T> elements, Duration timeout) throws InterruptedException {
        return outbox.waitPushBulk(outgoing(elements), timeout);
    }

    private List<Outgoing<T>> outgoing(List<? extends T> elements) {
        return elements.stream().map(element -> new Outgoing<T>(element, null)).toList();
    }

    @Override
    public @Nullable T tryPop() {
        Delivery delivery = deliveries().tryPop();
        return delivery == null ? null : consume(delivery);
    }

    @Override
    public @Nullable T waitPop(Duration timeout) throws InterruptedException {
        Delivery delivery = deliveries().waitPop(timeout);
        return delivery == null ? null : consume(delivery);
    }

    @Override
    public List<T> tryPopBulk(int max) {
        return consume(deliveries().tryPopBulk(max));
    }

    @Override
    public List<T> waitPopBulk(int max, Duration timeout) throws InterruptedException {
        return consume(deliveries().waitPopBulk(max, timeout));
    }

    private IQueue<Delivery> deliveries() {
        membership.pop();
        return inbox.queue;
    }

    @SuppressWarnings("unchecked")
    private T consume(Delivery delivery) {
        T element = (T) Objects.requireNonNull(delivery.open());
        delivery.done();
        return element;
    }

    private List<T> consume(List<Delivery> deliveries) {
        List<T> elements = new ArrayList<>(deliveries.size());
        deliveries.forEach(delivery -> elements.add(consume(delivery)));
        return elements;
    }

    @Override
    public String name() {
        return route.queue();
    }

    @Override
    public int capacity() {
        return outbox.capacity();
    }

    @Override
    public int size() {
        return outbox.size();
    }

    @Override
    public long bytesUsed() {
        return outbox.bytesUsed();
    }

    @Override
    public long maxBytes() {
        return outbox.maxBytes();
    }

    @Override
    public void setByteLimit(long maxBytes, ToLongFunction<? super T> sizeOf) {
        Objects.requireNonNull(sizeOf, "sizeOf");
        outbox.setByteLimit(maxBytes, outgoing -> sizeOf.applyAsLong(Objects.requireNonNull(outgoing.element())));
        sender.budgetChanged();
    }

    @Override
    public void setMaxBytes(long maxBytes) {
        outbox.setMaxBytes(maxBytes);
        sender.budgetChanged();
    }

    @Override
    public void setRateLimit(double perSecond, long burst) {
        inbox.queue.setRateLimit(perSecond, burst);
    }

    @Override
    public void setRate(double perSecond) {
        inbox.queue.setRate(perSecond);
    }

    @Override
    public QueueStats stats() {
        QueueStats out = outbox.stats();
        QueueStats in = inbox.queue.stats();
        return new QueueStats(
                "kafka",
                out.overflow(),
                out.closed(),
                out.capacity(),
                out.size(),
                out.peakSize(),
                out.maxBytes(),
                out.bytesUsed(),
                in.rate(),
                in.burst(),
                out.pushed(),
                inbox.delivered(),
                out.evicted(),
                out.rejectedByReason(),
                in.heldAge());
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
                trouble.current());
    }

    @Override
    public Report report() {
        KafkaStats stats = kafkaStats();
        List<Metric> metrics = List.of(
                new Metric(
                        "up",
                        false,
                        "1, or 0 while there is trouble with the broker",
                        () -> trouble.current() == null ? 1 : 0),
                new Metric("lag", false, "Records that the group has not committed", this::lagOrNaN),
                new Metric("unsent", false, "Elements accepted and not yet acknowledged", sender::unsent),
                new Metric("unsendable", false, "Elements kept because they could not be sent", unsendable()::size),
                new Metric("partitions", false, "Partitions that this instance consumes", membership::partitions),
                new Metric("sent", true, "Elements acknowledged by the broker", sender::sent),
                new Metric(
                        "dead.lettered", true, "Records written to the dead-letter topic", deadLetterTopic::written));
        return new Report(stats, stats.trouble(), "Kafka takes less than is pushed. Check the broker", metrics);
    }

    private double lagOrNaN() {
        return Objects.<Number>requireNonNullElse(lagMonitor.lag(), Double.NaN).doubleValue();
    }

    /** The records whose handler failed are on a topic, and cannot be replayed from here. */
    @Override
    public DeadLetters<T> deadLetters() {
        return unsendable();
    }

    @Override
    public DeadLetters<T> unsendable() {
        return sender.unsendable();
    }

    @Override
    public void close() {
        outbox.close();
        membership.close();
    }

    @Override
    public boolean isClosed() {
        return outbox.isClosed();
    }

    @Override
    protected ConsumerView consumerView() {
        return inbox.view;
    }

    @Override
    protected void setProducerRules(ProducerRules rules) {
        Consumer<List<Object>> unwrapping = items -> rules.handOver()
                .accept(items.stream()
                        .<Object>map(item -> Objects.requireNonNull(((Outgoing<?>) item).element()))
                        .toList());
        new ProducerRules(rules.transactions(), rules.mayBlock(), unwrapping).applyTo((Consumable) outbox);
    }

    @Override
    protected boolean pushAtOnce(Object element) {
        return ProducerRules.pushAtOnce((Consumable) outbox, new Outgoing<>(element, null));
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
        return lagMonitor.isExhaustedSince(nanos);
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
