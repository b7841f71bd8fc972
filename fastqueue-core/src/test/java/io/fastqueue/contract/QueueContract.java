package io.fastqueue.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.fastqueue.BuilderSettings;
import io.fastqueue.Codec;
import io.fastqueue.IQueue;
import io.fastqueue.Implementation;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.disk.internal.QuickDevice;
import io.fastqueue.testing.Calls;
import io.fastqueue.testing.FakeClock;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The base of the contract suite. Each subclass is one topic, runs once per implementation and sees only the public API.
 * After every test, each queue that it made is checked against the invariants and drained.
 */
@ParameterizedClass(name = "{0}")
@MethodSource("kinds")
public abstract class QueueContract {

    static final int CAPACITY = IQueue.MIN_CAPACITY;
    static final Duration BRIEFLY = Duration.ofMillis(10);

    enum Kind {
        CQUEUE,
        STDQUEUE,
        DISK,
        JDBC
    }

    /** Makes the queues of one test in a database. The Spring module, which has that kind, provides it as a service. */
    public interface Database {

        <T> IQueue<T> open(BuilderSettings<T> settings, Codec<T> codec);

        /** Has a queue notice at once what it would otherwise find by polling. */
        void catchUp(IQueue<?> queue);

        void close();
    }

    /** A module that provides a database runs the suite on that alone. */
    static List<Kind> kinds() {
        return ServiceLoader.load(Database.class).stream().findAny().isPresent()
                ? List.of(Kind.JDBC)
                : List.of(Kind.CQUEUE, Kind.STDQUEUE, Kind.DISK);
    }

    @Parameter
    Kind kind;

    @TempDir
    private Path directory;

    private final Database database =
            ServiceLoader.load(Database.class).findFirst().orElse(null);

    final FakeClock clock = new FakeClock();
    final Calls calls = new Calls();
    private final List<IQueue<?>> queues = new ArrayList<>();
    private final List<Listener<?>> listeners = new ArrayList<>();

    /** Returns a queue of {@link #CAPACITY} on the fake clock, with any further settings. */
    final <T> IQueue<T> queue(UnaryOperator<QueueBuilder<T>> settings) {
        QueueBuilder<T> builder =
                settings.apply(QueueBuilder.<T>named("test").capacity(CAPACITY).clock(clock));
        IQueue<T> queue = switch (kind) {
            case CQUEUE, STDQUEUE -> builder.implementation(implementation()).build();
            case DISK ->
                LogQueue.open(
                        builder, directory.resolve("" + queues.size()), new AnyCodec<>(), null, new QuickDevice());
            case JDBC -> database.open(BuilderSettings.of(builder), new AnyCodec<>());
        };
        queues.add(queue);
        return queue;
    }

    /** Returns a listener that is stopped after the test. */
    final <T> Listener<T> listener(Listener.Builder<T> options, Handler<T> handler) {
        Listener<T> listener = options.handle(handler);
        listeners.add(listener);
        return listener;
    }

    /** Moves the clock on, and has the queue notice at once. */
    final void advance(IQueue<?> queue, Duration time) {
        clock.advance(time);
        if (kind == Kind.JDBC) {
            database.catchUp(queue);
        }
        queue.stats();
    }

    /** Returns how often a test repeats something. In a database each round takes a commit, and a pop some milliseconds. */
    final int rounds(int inProcess, int inDatabase) {
        return kind == Kind.JDBC ? inDatabase : inProcess;
    }

    final boolean isDurable() {
        return kind == Kind.DISK || kind == Kind.JDBC;
    }

    final Implementation implementation() {
        return Implementation.valueOf(kind.name());
    }

    /** Skips a test for the durable queues, where it cannot mean anything. */
    final void onlyInMemory(String why) {
        assumeFalse(isDurable(), why);
    }

    /** Skips a test for the jdbc queue. The reason is a difference that docs/jdbc.md states. */
    final void notInADatabase(String why) {
        assumeFalse(kind == Kind.JDBC, why);
    }

    final <T> IQueue<T> queue() {
        return queue(UnaryOperator.identity());
    }

    /** Returns a queue that holds 0 to {@code CAPACITY - 1}. */
    final IQueue<Integer> fullQueue(Overflow overflow) {
        return fill(queue(b -> b.overflow(overflow)), CAPACITY);
    }

    /** Returns a queue in which the element n weighs n bytes, holding {@code queued}. */
    final IQueue<Integer> budgetQueue(long maxBytes, Overflow overflow, Integer... queued) {
        IQueue<Integer> queue =
                queue(b -> b.maxBytes(maxBytes, Integer::longValue).overflow(overflow));
        assertThat(queue.tryPushBulk(List.of(queued))).isEqualTo(queued.length);
        return queue;
    }

    /** Returns a rate-limited queue that holds 0 to {@code queued - 1}. */
    final IQueue<Integer> rateQueue(double rate, long burst, int queued) {
        return fill(queue(b -> b.rate(rate).burst(burst)), queued);
    }

    static IQueue<Integer> fill(IQueue<Integer> queue, int count) {
        assertThat(queue.tryPushBulk(range(0, count))).isEqualTo(count);
        return queue;
    }

    static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    /** Pops one at a time until the queue gives no more. */
    static <T> List<T> drain(IQueue<T> queue) {
        List<T> popped = new ArrayList<>();
        for (T element = queue.tryPop(); element != null; element = queue.tryPop()) {
            popped.add(element);
        }
        return popped;
    }

    /** Asserts that the queue has refused so many elements for one reason, and none for any other. */
    static void assertRefused(IQueue<?> queue, Refusal reason, long count) {
        QueueStats stats = queue.stats();
        assertThat(stats.rejectedByReason()).contains(Map.entry(reason, count));
        assertThat(stats.rejected()).as("all of %s", stats.rejectedByReason()).isEqualTo(count);
    }

    @AfterEach
    final void checkAndClose() {
        try {
            assertInvariantsHold();
        } finally {
            if (database != null) {
                database.close();
            }
        }
    }

    private void assertInvariantsHold() {
        Thread.interrupted();
        listeners.forEach(listener -> listener.stop(Duration.ZERO));
        queues.forEach(IQueue::close);
        calls.close();
        for (IQueue<?> queue : queues) {
            advance(queue, Duration.ofDays(1000));
            int size = queue.size();
            assertConsistent(queue);
            queue.setRateLimit(0, 0);
            assertThat(drain(queue)).as("what was left").hasSize(size);
            assertThat(queue.bytesUsed()).as("bytes used when empty").isZero();
            assertConsistent(queue);
            if (queue instanceof DiskQueue<?> disk) {
                disk.shutdown();
            }
        }
    }

    private static void assertConsistent(IQueue<?> queue) {
        QueueStats stats = queue.stats();
        assertThat(queue.size()).isBetween(0, queue.capacity()).isEqualTo(stats.size());
        assertThat(queue.isEmpty()).isEqualTo(stats.size() == 0);
        assertThat(queue.approxFreeSlots()).isEqualTo(stats.freeSlots());
        assertThat(queue.bytesUsed()).isNotNegative().isEqualTo(stats.bytesUsed());
        assertThat(queue.maxBytes()).isEqualTo(stats.maxBytes());
        assertThat(stats.pushed()).as("%s", stats).isEqualTo(stats.popped() + stats.evicted() + stats.size());
    }
}
