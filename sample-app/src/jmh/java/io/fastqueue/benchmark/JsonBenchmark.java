package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Param;

/** JSON from a push, through a declared disk queue, to a bean's method. */
public class JsonBenchmark extends TrafficBenchmark {

    @Param("PLAIN")
    public Options contender;

    @Override
    @SuppressWarnings("unchecked")
    Channel open(Tallies tallies) throws IOException {
        Scratch folder = Scratch.create();
        List<String> properties = new ArrayList<>(folder.declaredQueue());
        if (contender == Options.KEY_AND_CONTEXT) {
            Dispatcher.registerTheTrace();
            properties.add(Application.KEYS + "key=account()");
            properties.add(Application.KEYS + "propagate-context=true");
            properties.add(Application.KEYS + "listener.concurrency=3");
        }
        Application application = new Application(properties, new KafkaBenchmark.Single(tallies));
        IQueue<Order> queue = application.bean(IQueue.class);
        return Order.sending(queue::push, tallies, capacity).closedBy(() -> {
            application.close();
            folder.delete();
        });
    }

    /** What is switched on. */
    public enum Options {
        PLAIN("Plain"),
        KEY_AND_CONTEXT("With a key and context");

        private final String label;

        Options(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
