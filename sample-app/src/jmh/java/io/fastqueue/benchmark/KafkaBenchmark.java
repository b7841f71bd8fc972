package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import io.fastqueue.broker.LocalBroker;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.openjdk.jmh.annotations.Param;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/**
 * Elements from a push, through a broker of their own, to a listener in the same JVM. All contenders have the same
 * {@code spring.kafka} settings. The producer stays within {@code capacity} elements of the listener, so that what is
 * measured is the whole way and not the filling of a topic.
 */
public class KafkaBenchmark extends TrafficBenchmark {

    private static final String JSON = "org.springframework.kafka.support.serializer.JacksonJson";

    @Param("BATCH_LISTENER")
    public Way contender;

    @Override
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // a lost record fails the final count
    Channel open(Tallies tallies) throws IOException {
        if (contender == Way.DISK) {
            return onDisk(tallies);
        }
        LocalBroker broker = new LocalBroker();
        boolean ours = contender != Way.SPRING_KAFKA;
        Application application = new Application(
                List.of(
                        "logging.level.root=error",
                        "spring.application.name=benchmark",
                        "spring.kafka.bootstrap-servers=" + broker.address(),
                        "spring.kafka.producer.batch-size=128KB",
                        "spring.kafka.producer.value-serializer=" + JSON + "Serializer",
                        "spring.kafka.producer.properties.spring.json.add.type.headers=false",
                        "spring.kafka.consumer.max-poll-records=5000",
                        "spring.kafka.consumer.auto-offset-reset=earliest",
                        "spring.kafka.consumer.value-deserializer=" + JSON + "Deserializer",
                        "spring.kafka.consumer.properties.spring.json.value.default.type=" + Order.class.getName(),
                        Application.KEYS + "implementation=" + (ours ? "kafka" : "cqueue"),
                        Application.KEYS + "type=" + Order.class.getName(),
                        Application.KEYS + "overflow=block"),
                switch (contender) {
                    case LISTENER, DISK -> new Single(tallies);
                    case BATCH_LISTENER -> new Batch(tallies);
                    case SPRING_KAFKA -> new ByHand(tallies);
                });
        IQueue<Order> queue = application.bean(IQueue.class);
        KafkaTemplate<String, Order> template = application.bean(KafkaTemplate.class);
        Consumer<Order> send = ours ? queue::push : order -> template.send(Application.QUEUE, order);
        return sending(send, tallies).closedBy(() -> {
            try (broker) {
                application.close();
            }
        });
    }

    @SuppressWarnings("unchecked")
    private Channel onDisk(Tallies tallies) throws IOException {
        Scratch folder = Scratch.create();
        Application application = new Application(
                List.of(
                        "logging.level.root=error",
                        Application.KEYS + "implementation=disk",
                        Application.KEYS + "disk.directory=" + folder.path(),
                        Application.KEYS + "type=" + Order.class.getName(),
                        Application.KEYS + "overflow=block"),
                new Single(tallies));
        IQueue<Order> queue = application.bean(IQueue.class);
        return sending(queue::push, tallies).closedBy(() -> {
            application.close();
            folder.delete();
        });
    }

    private Channel sending(Consumer<Order> send, Tallies tallies) {
        return new Channel(tally -> {
            if (tallies.sum(Tally::produced) - tallies.sum(Tally::delivered) > capacity) {
                LockSupport.parkNanos(1_000_000);
                return;
            }
            for (int i = 0; i < Load.RUN; i++) {
                send.accept(new Order(tally.produce().number, "customer@example.com", "2 x paperback, gift-wrapped"));
            }
        });
    }

    /** The ways through Kafka that are compared, and the same listener on a disk queue. */
    public enum Way {
        LISTENER("@QueueListener on Kafka"),
        BATCH_LISTENER("@QueueListener on Kafka, batch"),
        DISK("@QueueListener on disk"),
        SPRING_KAFKA("KafkaTemplate, batch @KafkaListener");

        private final String label;

        Way(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }

    /** About 90 bytes of JSON. */
    record Order(long number, String customer, String items) {
        void deliver(Tally tally) {
            tally.consume(new Message(number, 0));
        }

        static void deliver(List<Order> orders, Tallies tallies) {
            Tally tally = tallies.own();
            orders.forEach(order -> order.deliver(tally));
        }
    }

    record Single(Tallies tallies) {
        @QueueListener(Application.QUEUE)
        void handle(Order order) {
            order.deliver(tallies.own());
        }
    }

    record Batch(Tallies tallies) {
        @QueueListener(Application.QUEUE)
        void handle(List<Order> orders) {
            Order.deliver(orders, tallies);
        }
    }

    record ByHand(Tallies tallies) {
        @KafkaListener(topics = Application.QUEUE, groupId = "benchmark", batch = "true")
        void handle(List<Order> orders) {
            Order.deliver(orders, tallies);
        }
    }
}
