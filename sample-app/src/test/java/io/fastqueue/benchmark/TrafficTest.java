package io.fastqueue.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.HdrHistogram.Recorder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Traffic#stop} checks count and checksum, so a contender that it stops was driven correctly. */
class TrafficTest {

    private static final int CAPACITY = 8192;
    private static final Load SINGLE = new Load(1, 1, CAPACITY, 1, Calls.WAIT);

    private final Tallies tallies = new Tallies(100, 0, 0);

    static Stream<Arguments> contendersAndLoads() {
        // Jox needs Java 21, and the bean is started once, as that is slow.
        EnumSet<Contender> plain = EnumSet.complementOf(EnumSet.of(Contender.JOX, Contender.CQUEUE_BEAN));
        Stream<Arguments> transfers = Stream.of(
                        new Load(1, 1, CAPACITY, 1, Calls.TRY),
                        new Load(2, 1, CAPACITY, 100, Calls.WAIT),
                        new Load(2, 2, CAPACITY, 1, Calls.WAIT))
                .flatMap(load -> plain.stream()
                        .filter(contender -> contender.supports(load.producers(), load.consumers()))
                        .map(contender -> Arguments.of(contender, load)));
        return Stream.concat(transfers, Stream.of(Arguments.of(Contender.CQUEUE_BEAN, SINGLE)));
    }

    @ParameterizedTest
    @MethodSource("contendersAndLoads")
    void everyQueueDeliversAllThatWasProduced(Contender contender, Load load) throws Exception {
        flowing(contender.open(load, tallies), load).stop();
    }

    @ParameterizedTest
    @EnumSource
    void everyPipelinePassesAllElementsThroughAllStages(Chain chain) throws Exception {
        for (int workers : List.of(1, 2)) {
            Load load = new Load(1, workers + 2, CAPACITY, 1, Calls.WAIT);
            flowing(chain.open(new Stages(0, 0, 0, workers, tallies.add()::consume), load), load)
                    .stop();
        }
    }

    @ParameterizedTest
    @EnumSource
    void everyDispatcherCallsItsMethodWithAllElements(Dispatcher dispatcher) throws Exception {
        Load load = new Load(1, 2, CAPACITY, 1, Calls.WAIT);
        flowing(dispatcher.open(load, tallies), load).stop();
    }

    @ParameterizedTest
    @EnumSource
    void everyPoolRunsAllTasks(Pool pool) throws Exception {
        Load load = new Load(1, 2, CAPACITY, 1, Calls.WAIT);
        flowing(pool.open(load, tallies), load).stop();
    }

    @ParameterizedTest
    @EnumSource
    void everyRouteDeliversAllElementsAndTimesOnlyASample(Route route) throws Exception {
        Recorder waits = new Recorder(3);
        Channel channel =
                route.open(SINGLE, port -> new Timetable(port, 1_000_000, 1, false), new WaitTimer(tallies, waits));
        flowing(channel, SINGLE).stop();

        assertThat(waits.getIntervalHistogram().getTotalCount()).isBetween(1L, tallies.sum(Tally::delivered) / 10);
    }

    @ParameterizedTest
    @EnumSource
    void everySetOfOptionsDeliversAllElements(SchedulerBenchmark.Options options) throws Exception {
        SchedulerBenchmark benchmark = new SchedulerBenchmark();
        benchmark.contender = options;
        benchmark.consumers = 2;
        benchmark.capacity = CAPACITY;
        flowing(benchmark.open(tallies), SINGLE).stop();
    }

    @ParameterizedTest
    @EnumSource
    void everyRetrierDeliversTheElementsThatFailedToo(RetryBenchmark.Retrier retrier) throws Exception {
        for (boolean keyed : List.of(false, true)) {
            RetryBenchmark benchmark = new RetryBenchmark();
            benchmark.contender = retrier;
            benchmark.keyed = keyed;
            benchmark.consumers = 2;
            benchmark.capacity = CAPACITY;
            flowing(benchmark.open(tallies), SINGLE).stop();
        }
    }

    @Test
    void elementsThatCostWorkAreDeliveredToo() {
        Tally working = new Tally(0, 1, 1);
        working.consume(working.produce(7));
        assertThat(working.delivered()).isOne();
        assertThat(working.balance()).isZero();
    }

    @Test
    void aSpinningProducerStampsElementsWithTheTimeAtWhichTheyWereDue() throws InterruptedException {
        Port port = Contender.CQUEUE.port(CAPACITY);
        Channel.Side timetable = new Timetable(port, 10_000, 1, false);
        Tally tally = tallies.add();
        for (int i = 0; i < 3; i++) {
            timetable.run(tally);
        }

        long first = port.take().number;
        assertThat(List.of(port.take().number, port.take().number)).containsExactly(first + 100_000, first + 200_000);
    }

    @Test
    void aQueueThatDeliversTooMuchFailsTheRun() {
        Channel sound = Contender.CQUEUE.open(SINGLE, tallies);
        assertFails(new Channel(sound.producer(), tally -> {
            sound.consumer().run(tally);
            tally.consume(new Message(0, 0));
        }));
    }

    @Test
    void aQueueThatDeliversTheWrongElementsFailsTheRun() {
        Port port = Contender.CQUEUE.port(CAPACITY);
        assertFails(new Channel(
                port.channel().producer(), tally -> tally.consume(new Message(port.take().number + 1, 0))));
    }

    @Test
    void everyRowHasItsOwnNameAndOnlyParametersThatItsBenchmarkTakes() {
        assertThat(Benchmarks.ROWS).extracting(row -> row.name).doesNotHaveDuplicates();
        assertThat(Benchmarks.ROWS)
                .allSatisfy(row -> assertThat(row.parameters.keySet()).isSubsetOf(row.parameterNames()));
    }

    private void assertFails(Channel faulty) {
        assertThatIllegalStateException()
                .isThrownBy(flowing(faulty, SINGLE)::stop)
                .withMessageContaining("delivered are not the");
    }

    private Traffic flowing(Channel channel, Load load) {
        long before = tallies.sum(Tally::delivered);
        Traffic traffic = new Traffic(channel, load.producers(), load.consumers(), tallies, Traffic.DAEMONS);
        await().pollInterval(Duration.ofMillis(1))
                .atMost(Duration.ofMinutes(1))
                .until(() -> traffic.delivered() - before > CAPACITY);
        return traffic;
    }
}
