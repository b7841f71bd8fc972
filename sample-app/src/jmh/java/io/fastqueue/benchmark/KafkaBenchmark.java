package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import io.fastqueue.broker.LocalBroker;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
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

    private static final int WORKERS = 200;

    @Param("LISTENER")
    public Way contender;

    @Override
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // a lost record fails the final count
    Channel open(Tallies tallies) throws IOException {
        LocalBroker broker = new LocalBroker();
        boolean ours = contender == Way.LISTENER || contender == Way.KEYED_LISTENER;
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
                        Application.KEYS + "listener.concurrency=" + (contender == Way.KEYED_LISTENER ? WORKERS : 1),
                        Application.KEYS + "overflow=block"),
                switch (contender) {
                    case LISTENER -> new Single(tallies);
                    case KEYED_LISTENER -> new Keyed(new SlowHandler(tallies));
                    case KEYED_SPRING_KAFKA -> new KeyedByHand(new SlowHandler(tallies));
                    case SPRING_KAFKA -> new ByHand(tallies);
                });
        IQueue<Order> queue = application.bean(IQueue.class);
        KafkaTemplate<String, Order> template = application.bean(KafkaTemplate.class);
        Consumer<Order> send = ours ? queue::push : order -> template.send(Application.QUEUE, keyOf(order), order);
        return Order.sending(send, tallies, capacity).closedBy(() -> {
            try (broker) {
                application.close();
            }
        });
    }

    private String keyOf(Order order) {
        return contender == Way.KEYED_SPRING_KAFKA ? String.valueOf(order.account()) : null;
    }

    @Override
    void derive(Figures figures) {
        figures.elements = 1e6 * figures.speed;
    }

    /** The ways through Kafka that are compared. */
    public enum Way {
        LISTENER("@QueueListener on Kafka"),
        KEYED_LISTENER("@QueueListener on Kafka, keyed"),
        SPRING_KAFKA("KafkaTemplate, batch @KafkaListener"),
        KEYED_SPRING_KAFKA("KafkaTemplate, @KafkaListener on four threads");

        private final String label;

        Way(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }

    record Single(Tallies tallies) {
        @QueueListener(Application.QUEUE)
        void handle(Order order) {
            order.deliver(tallies.own());
        }
    }

    record Keyed(SlowHandler handler) {
        @QueueListener(value = Application.QUEUE, key = "account()")
        void handle(Order order) throws InterruptedException {
            handler.handle(order);
        }
    }

    record KeyedByHand(SlowHandler handler) {
        @KafkaListener(topics = Application.QUEUE, groupId = "benchmark", concurrency = "4")
        void handle(Order order) throws InterruptedException {
            handler.handle(order);
        }
    }

    /** Delivers only what comes in its key's order, so that disorder fails the final count. */
    static final class SlowHandler {
        private final AtomicLongArray calls = new AtomicLongArray(Order.ACCOUNTS);
        private final Tallies tallies;

        SlowHandler(Tallies tallies) {
            this.tallies = tallies;
        }

        void handle(Order order) throws InterruptedException {
            Thread.sleep(5);
            if (calls.getAndIncrement(order.account()) == order.number() / Order.ACCOUNTS) {
                order.deliver(tallies.own());
            }
        }
    }

    record ByHand(Tallies tallies) {
        @KafkaListener(topics = Application.QUEUE, groupId = "benchmark", batch = "true")
        void handle(List<Order> orders) {
            Order.deliver(orders, tallies);
        }
    }
}
