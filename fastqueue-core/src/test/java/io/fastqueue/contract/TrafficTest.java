package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.contract.Traffic.Style;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs of one or many producers against one or many consumers. */
class TrafficTest extends QueueContract {

    record Shape(int producers, int consumers) {}

    static final List<Shape> SHAPES = List.of(new Shape(1, 1), new Shape(4, 1), new Shape(1, 4), new Shape(4, 4));

    private static final Shape MANY_TO_MANY = new Shape(3, 3);

    static Stream<Arguments> shapesAndStyles() {
        return SHAPES.stream().flatMap(shape -> Stream.of(Style.values()).map(style -> Arguments.of(shape, style)));
    }

    @ParameterizedTest
    @MethodSource("shapesAndStyles")
    void everyElementArrivesOnceAndInOrder(Shape shape, Style style) throws Exception {
        IQueue<Integer> queue = queue(b -> b.overflow(Overflow.BLOCK));

        start(queue, shape, style).verify();

        assertThat(queue.stats().popped()).isEqualTo(elements());
    }

    @ParameterizedTest
    @MethodSource("shapesAndStyles")
    void everyElementArrivesUnderAByteBudget(Shape shape, Style style) throws Exception {
        IQueue<Integer> queue = queue(b -> b.overflow(Overflow.BLOCK).maxBytes(20_000, Traffic::sizeOf));

        start(queue, shape, style).verify();

        assertThat(queue.stats().popped()).isEqualTo(elements());
    }

    @ParameterizedTest
    @FieldSource("SHAPES")
    void everyElementArrivesUnderBothLimitsAndNoSoonerThanTheRateAllows(Shape shape) throws Exception {
        long begin = System.nanoTime();
        IQueue<Integer> queue =
                queue(b -> b.clock(System::nanoTime).rate(1_000_000).burst(1000).maxBytes(20_000, Traffic::sizeOf));

        start(queue, shape, Style.MIXED).verify();

        assertThat(queue.stats().popped()).isEqualTo(elements());
        assertThat(System.nanoTime() - begin).isGreaterThanOrEqualTo((elements() - 1000) * 1000L);
    }

    @ParameterizedTest
    @FieldSource("SHAPES")
    void everyElementArrivesOrIsCountedAsEvicted(Shape shape) throws Exception {
        start(queue(b -> b.overflow(Overflow.DROP_OLDEST).maxBytes(5000, Traffic::sizeOf)), shape, Style.MIXED)
                .verify();
    }

    @ParameterizedTest
    @EnumSource(names = {"WAITING", "WAITING_BULK", "MIXED"})
    void interruptsLoseNoElement(Style style) throws Exception {
        IQueue<Integer> queue = queue(b -> b.overflow(Overflow.BLOCK).maxBytes(5000, Traffic::sizeOf));
        Traffic traffic = start(queue, MANY_TO_MANY, style);

        for (Random random = new Random(3); traffic.isProducing(); Call.giveWay()) {
            traffic.interruptOne(random);
        }

        traffic.verify();
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void limitsThatComeAndGoLoseNoElement(Overflow overflow) throws Exception {
        IQueue<Integer> queue = queue(b -> b.clock(System::nanoTime).overflow(overflow));
        Traffic traffic = start(queue, MANY_TO_MANY, Style.MIXED);

        for (Random random = new Random(4); traffic.isProducing(); Call.giveWay()) {
            queue.setByteLimit(random.nextInt(3) * 5000L, Traffic::sizeOf);
            queue.setRateLimit(random.nextInt(3) * 1e6, random.nextInt(3) * 500L);
        }

        traffic.verify();
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void gaugesStayInRangeAndCountersNeverFall(Overflow overflow) throws Exception {
        IQueue<Integer> queue = queue(b -> b.overflow(overflow).maxBytes(60_000, Traffic::sizeOf));
        Traffic traffic = start(queue, new Shape(4, 1), Style.MIXED);

        for (QueueStats before = queue.stats(); traffic.isProducing(); ) {
            QueueStats now = queue.stats();
            assertThat(queue.size()).isBetween(0, CAPACITY);
            assertThat(now.size()).isBetween(0, CAPACITY);
            assertThat(now.bytesUsed()).isBetween(0L, 60_000L);
            assertNoCounterFell(before, now);
            before = now;
        }

        traffic.verify();
    }

    @Test
    void anEvictionNeverShowsAsAPop() {
        IQueue<Integer> queue = fullQueue(Overflow.DROP_OLDEST);
        var producer = calls.start(() -> range(0, 300_000).stream().allMatch(queue::push));

        do {
            assertThat(queue.stats().popped()).isZero();
        } while (!producer.isDone());
    }

    @Test
    void thereIsOneOrderAcrossProducers() throws Exception {
        IQueue<Integer> queue = queue(b -> b.capacity(Math.max(CAPACITY, elements())));
        AtomicInteger next = new AtomicInteger();
        calls.start(4, p -> () -> {
            for (int i = 0; i < elements() / 4; i++) {
                synchronized (next) {
                    queue.push(next.getAndIncrement());
                }
            }
            return null;
        });

        for (int expected = 0; expected < elements(); expected++) {
            assertThat(queue.waitPop(FOREVER)).isEqualTo(expected);
        }
    }

    @Test
    void aLoneConsumerFindsEveryElementWhosePushHasReturned() throws Exception {
        IQueue<Integer> queue = queue(b -> b.overflow(Overflow.BLOCK));
        AtomicInteger returned = new AtomicInteger();
        var producers = calls.start(4, p -> () -> {
            for (int i = 0; i < elements() && queue.push(i); i++) {
                returned.incrementAndGet();
            }
            return null;
        });

        for (int popped = 0; popped < 4 * elements(); popped++) {
            while (returned.get() == popped) {
                Call.giveWay();
            }
            assertThat(queue.isEmpty()).isFalse();
            assertThat(queue.tryPop()).isNotNull();
        }

        Calls.results(producers);
    }

    private static void assertNoCounterFell(QueueStats before, QueueStats now) {
        assertThat(now.pushed()).isGreaterThanOrEqualTo(before.pushed());
        assertThat(now.popped()).isGreaterThanOrEqualTo(before.popped());
        assertThat(now.evicted()).isGreaterThanOrEqualTo(before.evicted());
        assertThat(now.rejected()).isGreaterThanOrEqualTo(before.rejected());
    }

    private int elements() {
        return rounds(60_000, 1200);
    }

    private Traffic start(IQueue<Integer> queue, Shape shape, Style style) {
        return new Traffic(queue, calls, style, shape.producers(), shape.consumers(), elements());
    }
}
