package io.fastqueue.benchmark;

import com.lmax.disruptor.EventHandler;
import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jmh.annotations.Param;

/** One producer, and three lines that each read every element. An element counts once. */
public class BranchBenchmark extends TrafficBenchmark {

    @Param("PIPELINE")
    public Chain contender;

    @Override
    Channel open(Tallies tallies) {
        Tally main = tallies.add();
        Tally left = new Tally(0, 0, 0);
        Tally right = new Tally(0, 0, 0);
        Channel channel = contender == Chain.PIPELINE ? pipeline(main, left, right) : multicast(main, left, right);
        return channel.closedBy(() -> {
            awaitLevel(left, main);
            awaitLevel(right, main);
            channel.close().run();
        });
    }

    private Channel pipeline(Tally main, Tally left, Tally right) {
        IQueue<Message> queue = new CQueue<>(capacity);
        return Chains.started(
                queue,
                Pipeline.from("benchmark", queue)
                        .branch(side -> side.sink("left", left::consume))
                        .branch(side -> side.sink("right", right::consume))
                        .sink("main", main::consume));
    }

    /** Each line has a class of its own, as in the pipeline and in an application. */
    private Channel multicast(Tally main, Tally left, Tally right) {
        List<EventHandler<Ring.Slot>> handlers = List.of(
                (slot, sequence, last) -> left.consume(slot.message),
                (slot, sequence, last) -> right.consume(slot.message),
                (slot, sequence, last) -> main.consume(slot.message));
        Load load = new Load(1, handlers.size(), capacity, 1, Calls.WAIT);
        return contender
                .ring(load)
                .thenSideBySide(Chain.maxBatch(load), handlers)
                .start();
    }

    /** Throws unless a side line comes to have read the same elements as the main line. */
    private static void awaitLevel(Tally side, Tally main) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(10);
        while (side.delivered() < main.delivered() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(1_000_000);
        }
        if (side.delivered() != main.delivered() || side.balance() != main.balance()) {
            throw new IllegalStateException("A side line has not read what the main line has");
        }
    }
}
