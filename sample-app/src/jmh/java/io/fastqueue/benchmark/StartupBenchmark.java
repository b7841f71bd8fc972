package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import io.fastqueue.worker.Listener;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The start of an application, in a JVM that has not started one before. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class StartupBenchmark {

    @Param("ONE")
    public Queues contender;

    @Benchmark
    public void start(Figures figures) throws IOException {
        Scratch folder = Scratch.create();
        List<String> names = IntStream.range(0, contender == Queues.ONE ? 1 : 20)
                .mapToObj(i -> "q" + i)
                .toList();
        List<String> properties = new ArrayList<>(List.of("logging.level.root=error"));
        for (String name : names) {
            String keys = "fastqueue.queues." + name + ".";
            properties.add(keys + "type=" + Order.class.getName());
            if (contender == Queues.TWENTY_ON_DISK) {
                properties.add(keys + "implementation=disk");
                properties.add(keys + "disk.directory=" + folder.path());
            }
        }
        long start = System.nanoTime();
        Application application = new Application(properties);
        List<Listener<?>> listeners = new ArrayList<>();
        for (String name : names) {
            IQueue<?> queue = application.bean(name, IQueue.class);
            listeners.add(Listener.on(queue).handle(order -> {}));
        }
        listeners.forEach(Listener::start);
        figures.millis = (System.nanoTime() - start) / 1e6;
        listeners.forEach(listener -> listener.stop(Duration.ZERO));
        application.close();
        folder.delete();
    }

    /** What the application declares. */
    public enum Queues {
        ONE("One queue"),
        TWENTY("20 queues"),
        TWENTY_ON_DISK("20 queues on disk");

        private final String label;

        Queues(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
