package io.fastqueue.spring.jdbc.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.IQueue;
import io.fastqueue.NotDurableException;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.WorkerThread;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Throttle;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.jdbc.JdbcQueue;
import io.fastqueue.spring.jdbc.JdbcStats;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.util.Assert;
import org.springframework.util.CollectionUtils;

/** A {@link JdbcQueue}: puts the parts of one queue together, and has its limits and its pops. */
public final class TableQueue<T> extends BackedQueue implements JdbcQueue<T>, DurableSource {

    /** How long an instance keeps its partitions after its last pop. */
    private static final long POPPING_NANOS = SECONDS.toNanos(5);

    /** How often a waiting pop looks whether the queue has closed. */
    private static final Duration POP_SLICE = Duration.ofMillis(100);

    final Backlog backlog;
    final Inserts<T> inserts;
    final Reader reader;
    final TableDeadLetters deadLetters;
    final TableKeys keys;

    private final String name;
    private final Overflow overflow;
    private final Poller poller;
    private final TableBackend backend;

    /** The limit of all instances together. The inbox has this instance's part of it. */
    private final Throttle rate = new Throttle(System::nanoTime);

    private ProducerRules rules = ProducerRules.NONE;
    private ToLongBiFunction<T, byte[]> sizeOf = (element, body) -> body.length;
    private volatile long poppedAt = System.nanoTime() - POPPING_NANOS;

    /**
     * Creates a queue with no rate or byte limit.
     *
     * @param settings has its name, capacity, overflow policy and the clock of its rate
     */
    TableQueue(
            QueueBuilder<FetchedRow> settings,
            RowFormat format,
            @Nullable Function<Object, ? extends @Nullable Object> key,
            int maxPerKey,
            Poller poller) {
        QueueStats given = settings.build().stats();
        IQueue<FetchedRow> inbox = settings.capacity(MAX_CAPACITY).build();
        this.name = inbox.name();
        this.overflow = given.overflow();
        this.poller = poller;
        ElementTable table = new ElementTable(poller.schema, name);
        backlog = new Backlog(
                name,
                given.capacity(),
                maxPerKey,
                BackedQueue.backendOf((BackedQueue) inbox).throttle().clock(),
                poller.census::request);
        inserts = new Inserts<>(table, format, key, backlog, poller, this::expectRows);
        deadLetters = new TableDeadLetters(this, table, format, poller);
        keys = new TableKeys(this, table, poller);
        Share share = new Share(name, this::sharing, this::shareChanged);
        Outcomes outcomes = new Outcomes(table, backlog, deadLetters, poller);
        reader = new Reader(table, format, inbox, share, outcomes, deadLetters.bounds, poller::heapShare);
        backend = new TableBackend(this, reader, format, poller);
    }

    void expectRows() {
        reader.expectRows();
        poller.wake();
    }

    Share.Sharing sharing() {
        boolean pops = System.nanoTime() - poppedAt < POPPING_NANOS;
        Share.Sharing ofWorkers = backend.sharing();
        return pops && ofWorkers == Share.Sharing.LEAVING ? Share.Sharing.SHARED : ofWorkers;
    }

    private void shareChanged() {
        backend.dropStale();
        applyRate();
    }

    @Override
    public boolean push(T element) {
        return pushAfter(element, Duration.ZERO);
    }

    @Override
    public boolean pushAfter(T element, Duration delay) {
        return pushByPolicy(element, delay, transaction());
    }

    @Override
    @SuppressWarnings("unchecked")
    protected boolean pushAtOnce(Object element) {
        return pushByPolicy((T) element, Duration.ZERO, null);
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        try {
            return pushAtOnce(element)
                    ? CompletableFuture.completedFuture(null)
                    : CompletableFuture.failedFuture(new NotDurableException(name, "it was refused"));
        } catch (DataAccessException e) {
            return CompletableFuture.failedFuture(new NotDurableException(name, "the database failed").initCause(e));
        }
    }

    private boolean pushByPolicy(T element, Duration delay, @Nullable Transaction transaction) {
        boolean waits = overflow == Overflow.BLOCK
                && !WorkerThread.consumes(backend.consumers(), name)
                && rules.mayBlock().getAsBoolean();
        return pushKeepingInterrupt(List.of(element), delay, waits ? Long.MAX_VALUE : 0, transaction) == 1;
    }

    private int pushKeepingInterrupt(
            List<? extends T> elements, Duration delay, long nanos, @Nullable Transaction transaction) {
        try {
            return inserts.push(
                    inserts.encode(elements, delay),
                    nanos,
                    transaction,
                    nanos == 0 ? null : rules.overdraft().get());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return 0;
        }
    }

    @Override
    public boolean tryPush(T element) {
        return tryPushBulk(List.of(element)) == 1;
    }

    @Override
    public boolean waitPush(T element, Duration timeout) throws InterruptedException {
        return waitPushBulk(List.of(element), timeout) == 1;
    }

    @Override
    public int tryPushBulk(List<? extends T> elements) {
        return pushKeepingInterrupt(elements, Duration.ZERO, 0, transaction());
    }

    @Override
    public int waitPushBulk(List<? extends T> elements, Duration timeout) throws InterruptedException {
        return inserts.push(inserts.encode(elements, Duration.ZERO), NANOSECONDS.convert(timeout), transaction(), null);
    }

    private @Nullable Transaction transaction() {
        Transactions transactions = rules.transactions();
        return transactions == null ? null : transactions.current();
    }

    @Override
    public @Nullable T tryPop() {
        return CollectionUtils.firstElement(tryPopBulk(1));
    }

    @Override
    public @Nullable T waitPop(Duration timeout) throws InterruptedException {
        return CollectionUtils.firstElement(waitPopBulk(1, timeout));
    }

    @Override
    public List<T> tryPopBulk(int max) {
        fetchFor(max);
        return consume(reader.inbox.tryPopBulk(max));
    }

    @Override
    public List<T> waitPopBulk(int max, Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        boolean wasClosed = isClosed();
        fetchFor(max);
        while (true) {
            Duration left = Duration.ofNanos(Math.max(0, NANOSECONDS.convert(timeout)) - (System.nanoTime() - start));
            boolean isLast = max == 0 || left.compareTo(POP_SLICE) <= 0 || (wasClosed && reader.inbox.isEmpty());
            Duration wait = wasClosed && isLast ? Duration.ZERO : Collections.min(List.of(left, POP_SLICE));
            List<T> popped = consume(reader.inbox.waitPopBulk(max, wait));
            if (isLast || !popped.isEmpty()) {
                return popped;
            }
            wasClosed = isClosed();
            fetchFor(wasClosed ? max : 0);
        }
    }

    /** Joins the consumers, and has the poller look for rows if the inbox has fewer than some. */
    private void fetchFor(int count) {
        poppedAt = System.nanoTime();
        if (reader.inbox.size() < count) {
            start();
            reader.expectRows();
            poller.awaitRound(POPPING_NANOS);
        }
    }

    @SuppressWarnings("unchecked")
    private List<T> consume(List<FetchedRow> rows) {
        List<T> elements = new ArrayList<>();
        for (FetchedRow row : rows) {
            if (!row.isStale()) {
                elements.add((T) Objects.requireNonNull(row.open()));
                reader.outcomes.taken(row.row);
                row.done();
            }
        }
        return elements;
    }

    @Override
    public synchronized void setByteLimit(long maxBytes, ToLongFunction<? super T> function) {
        Objects.requireNonNull(function, "sizeOf");
        limitBytes(maxBytes, (element, body) -> function.applyAsLong(element));
    }

    @Override
    public synchronized void setMaxBytes(long maxBytes) {
        limitBytes(maxBytes, sizeOf);
    }

    private void limitBytes(long maxBytes, ToLongBiFunction<T, byte[]> function) {
        Assert.isTrue(maxBytes >= 0, () -> "maxBytes must be 0 or more, but is " + maxBytes);
        sizeOf = function;
        inserts.measureBy(maxBytes == 0 ? (element, body) -> 0 : function);
        backlog.setMaxBytes(maxBytes);
    }

    @Override
    public void setRateLimit(double perSecond, long burst) {
        rate.setLimit(perSecond, burst);
        applyRate();
    }

    @Override
    public void setRate(double perSecond) {
        rate.setRate(perSecond);
        applyRate();
    }

    /** Gives this instance the part of the rate that its partitions have of all. */
    private synchronized void applyRate() {
        int partitions = reader.share.live().size();
        double part = partitions == 0 ? 1 : (double) partitions / ElementTable.PARTITIONS;
        reader.inbox.setRateLimit(rate.rate() * part, Math.max(1, (long) ((double) rate.burst() * part)));
    }

    @Override
    public boolean keyBy(Function<Object, ? extends @Nullable Object> key) {
        if (inserts.ownKey != null) {
            throw new QueueConfigurationException(
                    "The consumer of the jdbc queue '" + name + "' has another key than the queue. Instances share the"
                            + " elements by the queue's key, so the order of the consumer's could not be kept.",
                    "Remove one of the two keys, or give both the same expression.");
        }
        return inserts.keyBy(key);
    }

    @Override
    public void prepareListener(Object bean, Method method) {
        TransactionalCompletion.advise(bean, method, reader, poller.database);
    }

    @Override
    public void start() {
        poller.start(this);
    }

    @Override
    public void suspend(Duration timeout) {
        poppedAt = System.nanoTime() - POPPING_NANOS;
        backend.awaitDetached();
        poller.suspend(this);
    }

    /** Nothing is left over, since every element is a row. */
    @Override
    public List<Leftover<?>> shutdown(Duration timeout) {
        close();
        suspend(timeout);
        poller.close(this);
        return List.of();
    }

    @Override
    public void close() {
        backlog.close();
    }

    @Override
    public DeadLetters<?> deadLetters() {
        return deadLetters.service;
    }

    @Override
    public DeadLetterBounds deadLetterBounds() {
        return deadLetters.bounds;
    }

    @Override
    public JdbcStats jdbcStats() {
        int partitions = reader.share.live().size();
        return new JdbcStats(reader.share.instances(), partitions, reader.inbox.size(), poller.trouble());
    }

    @Override
    public Report report() {
        JdbcStats stats = jdbcStats();
        Diagnosis trouble = stats.trouble() == null
                ? null
                : new Diagnosis(
                        "cannot use its database", "Check the database; its field jdbc.trouble has the details");
        List<Metric> metrics = List.of(
                new Metric("up", false, "1, or 0 while there is trouble with the database", trouble == null ? 1 : 0),
                new Metric("instances", false, "Instances that consume the queue", stats.instances()),
                new Metric("partitions", false, "Partitions that this instance consumes", stats.partitions()));
        return new Report(stats, trouble, true, null, backlog.oldestAge(), null, metrics);
    }

    @Override
    public Duration lastWait() {
        return reader.outcomes.lastWait();
    }

    @Override
    public QueueStats stats() {
        return backlog.stats(overflow, rate, reader.inbox.stats().heldAge());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public int capacity() {
        return backlog.capacity;
    }

    @Override
    public int size() {
        return backlog.slotsTaken();
    }

    @Override
    public long bytesUsed() {
        return backlog.bytesTaken();
    }

    @Override
    public long maxBytes() {
        return backlog.maxBytes();
    }

    @Override
    public boolean isClosed() {
        return backlog.isClosed();
    }

    @Override
    protected Backend backend() {
        return backend;
    }

    @Override
    protected void setProducerRules(ProducerRules rules) {
        this.rules = rules;
    }

    @Override
    public String toString() {
        return "JdbcQueue[" + name + "]";
    }
}
