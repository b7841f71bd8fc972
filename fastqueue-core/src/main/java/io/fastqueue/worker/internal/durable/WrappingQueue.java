package io.fastqueue.worker.internal.durable;

import io.fastqueue.DurableQueue;
import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.HandOver;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What durable queues have in common. A push wraps its element and goes to one queue of this library, and a pop comes from
 * another, or the same, as an {@link Envelope} that is acknowledged at once. So limits, waiting and counting are theirs.
 */
public abstract class WrappingQueue<T> extends BackedQueue implements DurableQueue<T>, DurableSource {
    /** Has the capacity, the byte budget and the overflow policy. */
    protected abstract IQueue<Object> inbound();

    /** Has the rate limit. */
    protected abstract IQueue<Object> outbound();

    /** Returns the queue to pop from now. */
    protected IQueue<Object> popping() {
        return outbound();
    }

    /** Returns the item of an element that is being pushed. */
    protected abstract Object wrap(T element);

    /** Returns the element of such an item. */
    protected abstract T unwrap(Object item);

    /** Returns what is handed over for such an item: its element, or its bytes if those cannot be read. */
    protected Object leftover(Object item) {
        return unwrap(item);
    }

    private Object item(T element) {
        return wrap(Objects.requireNonNull(element, "element"));
    }

    @Override
    public final boolean push(T element) {
        return inbound().push(item(element));
    }

    @Override
    public final boolean pushAfter(T element, Duration delay) {
        return inbound().pushAfter(item(element), delay);
    }

    @Override
    public final boolean tryPush(T element) {
        return inbound().tryPush(item(element));
    }

    @Override
    public final boolean waitPush(T element, Duration timeout) throws InterruptedException {
        return inbound().waitPush(item(element), timeout);
    }

    @Override
    public final int tryPushBulk(List<? extends T> elements) {
        return inbound().tryPushBulk(items(elements));
    }

    @Override
    public final int waitPushBulk(List<? extends T> elements, Duration timeout) throws InterruptedException {
        return inbound().waitPushBulk(items(elements), timeout);
    }

    @SuppressWarnings("unchecked")
    private List<Object> items(List<? extends T> elements) {
        Object[] items = elements.toArray(new Object[0]);
        Arrays.setAll(items, i -> item((T) items[i]));
        return Arrays.asList(items);
    }

    @Override
    protected final boolean pushAtOnce(Object item) {
        return BackedQueue.pushAtOnceTo((BackedQueue) inbound(), item);
    }

    @Override
    protected void setProducerRules(ProducerRules rules) {
        HandOver unwrapping = (items, inDoubt, kept) ->
                rules.handOver().accept(items.stream().map(this::handedOver).toList(), inDoubt, kept);
        applyRules((BackedQueue) inbound(), rules.withHandOver(unwrapping));
    }

    private Object handedOver(Object item) {
        return item instanceof Stamped stamped
                ? stamped.around(leftover(Objects.requireNonNull(stamped.open())))
                : leftover(item);
    }

    @Override
    public final @Nullable T tryPop() {
        Object delivery = popping().tryPop();
        return delivery == null ? null : consume(delivery);
    }

    @Override
    public final @Nullable T waitPop(Duration timeout) throws InterruptedException {
        Object delivery = popping().waitPop(timeout);
        return delivery == null ? null : consume(delivery);
    }

    @Override
    public final List<T> tryPopBulk(int max) {
        return consumeAll(popping().tryPopBulk(max));
    }

    @Override
    public final List<T> waitPopBulk(int max, Duration timeout) throws InterruptedException {
        return consumeAll(popping().waitPopBulk(max, timeout));
    }

    @SuppressWarnings("unchecked")
    private T consume(Object delivery) {
        Envelope envelope = (Envelope) delivery;
        T element = (T) Objects.requireNonNull(envelope.open());
        envelope.acknowledge();
        return element;
    }

    @SuppressWarnings("unchecked")
    private List<T> consumeAll(List<Object> deliveries) {
        for (int i = 0; i < deliveries.size(); i++) {
            deliveries.set(i, consume(deliveries.get(i)));
        }
        return (List<T>) deliveries;
    }

    @Override
    public final String name() {
        return inbound().name();
    }

    @Override
    public final int capacity() {
        return inbound().capacity();
    }

    @Override
    public final int size() {
        return inbound().size();
    }

    @Override
    public final long bytesUsed() {
        return inbound().bytesUsed();
    }

    @Override
    public final long maxBytes() {
        return inbound().maxBytes();
    }

    @Override
    public final void setByteLimit(long maxBytes, ToLongFunction<? super T> sizeOf) {
        Objects.requireNonNull(sizeOf, "sizeOf");
        inbound().setByteLimit(maxBytes, item -> sizeOf.applyAsLong(unwrap(item)));
        budgetChanged();
    }

    @Override
    public final void setMaxBytes(long maxBytes) {
        inbound().setMaxBytes(maxBytes);
        budgetChanged();
    }

    protected abstract void budgetChanged();

    @Override
    public final void setRateLimit(double perSecond, long burst) {
        outbound().setRateLimit(perSecond, burst);
    }

    @Override
    public final void setRate(double perSecond) {
        outbound().setRate(perSecond);
    }

    @Override
    public final boolean isClosed() {
        return inbound().isClosed();
    }

    /** Returns the statistics of the two queues as one. */
    protected final QueueStats stats(String implementation, QueueStats in, QueueStats out, long popped) {
        return new QueueStats(
                implementation,
                in.overflow(),
                in.closed(),
                in.capacity(),
                in.size(),
                in.peakSize(),
                in.maxBytes(),
                in.bytesUsed(),
                out.rate(),
                out.burst(),
                in.pushed(),
                popped,
                in.evicted(),
                in.rejectedByReason(),
                out.heldAge(),
                in.delayed());
    }
}
