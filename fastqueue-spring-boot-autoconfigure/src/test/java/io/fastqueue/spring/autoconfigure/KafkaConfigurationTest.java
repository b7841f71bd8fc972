package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.KafkaStats;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class KafkaConfigurationTest extends KafkaFixture {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            fastqueue.queues.orders.type=                      | has no type            | Set fastqueue.queues.orders.type
            spring.application.name=                           | has no consumer group  | fastqueue.queues.orders.kafka.group
            fastqueue.queues.orders.kafka.topic=new orders     | topic named 'new orders' | fastqueue.queues.orders.kafka.topic
            fastqueue.queues.orders.kafka.dead-letter-topic=.. | topic named '..'       | kafka.dead-letter-topic
            fastqueue.queues.orders.kafka.key=colour           | The key 'colour'       | SpEL expression
            fastqueue.queues.orders.kafka.mapper=environment    | no mapper bean         | JsonMapper bean
            fastqueue.queues.orders.max-per-key=5               | cannot limit a key     | implementation disk
            fastqueue.queues.orders.kafka.topik=a              | no key 'topik'         | Did you mean 'topic'
            fastqueue.queues.orders.disk.directory=${nowhere}  | placeholder              | fastqueue.queues.orders.disk.directory
            """)
    void aMistakeFailsTheStartWithItsRemedy(String property, String problem, String remedy) {
        assertThat(Contexts.failure(application(KEYS + "kafka.group=", property)))
                .contains(problem, remedy);
    }

    @Test
    void withoutTheLibraryTheStartFailsAndNamesTheDependency() {
        ApplicationContextRunner runner =
                application().withClassLoader(new FilteredClassLoader("org.springframework.kafka"));

        assertThat(Contexts.failure(runner))
                .contains("not on the class path", "org.springframework.boot:spring-boot-starter-kafka");
    }

    @Test
    void withoutJacksonOnlyTextAndBytesWork() {
        ApplicationContextRunner runner = application().withClassLoader(new FilteredClassLoader("tools.jackson"));

        assertThat(Contexts.failure(runner)).contains("spring-boot-starter-json");
        runner.withPropertyValues(KEYS + "type=java.lang.String")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aQueueCannotSendDeadLettersToItsOwnTopic() {
        assertThat(Contexts.failure(application(KEYS + "kafka.dead-letter-topic=" + topic)))
                .contains("its own dead letters");
    }

    @Test
    void twoQueuesCannotShareATopicAndAGroup() {
        assertThat(Contexts.failure(application(
                        "fastqueue.defaults.kafka.topic=" + topic,
                        "fastqueue.queues.audit.implementation=kafka",
                        "fastqueue.queues.audit.type=java.lang.String")))
                .contains("each would get the other's elements");
    }

    @Test
    void theNamesFollowTheQueueAndTheApplication() {
        application(KEYS + "kafka.topic=", KEYS + "kafka.group=")
                .run(context -> assertThat(orders(context).kafkaStats())
                        .extracting(KafkaStats::topic, KafkaStats::group, KafkaStats::deadLetterTopic)
                        .containsExactly("orders", group, "orders-dlt"));
    }

    @Test
    void anotherImplementationIgnoresTheKafkaKeys() {
        listening(id -> {}, KEYS + "implementation=cqueue").run(context -> {
            Contexts.deliver(context, "orders", new Order(7));

            assertThat(seen).containsExactly(7);
            assertThat(context).doesNotHaveBean(KafkaQueue.class);
        });
    }

    @Test
    void itIsInjectedAsEitherInterface() {
        record Shop(IQueue<Order> orders, KafkaQueue<Order> durable) {}

        application().withBean(Shop.class).run(context -> {
            Shop shop = context.getBean(Shop.class);
            assertThat(shop.orders()).isSameAs(shop.durable());
        });
    }

    @Test
    void settingsThatWouldLoseRecordsAreOverridden() throws Exception {
        createTopic(1);
        write(List.of(record(json(0))));

        listening(
                        stallingOn(2),
                        "spring.kafka.producer.acks=0",
                        "spring.kafka.producer.retries=0",
                        "spring.kafka.producer.transaction-id-prefix=tx-",
                        "spring.kafka.producer.properties.max.in.flight.requests.per.connection=9",
                        "spring.kafka.consumer.enable-auto-commit=true",
                        "spring.kafka.consumer.auto-commit-interval=10ms",
                        "spring.kafka.consumer.auto-offset-reset=latest")
                .run(context -> {
                    push(context, 1, 4);

                    assertCommitStopsAt(2);
                    assertThat(seen).containsExactly(0, 1);
                    assertThat(admin.describeProducers(List.of(new TopicPartition(topic, 0)))
                                    .all()
                                    .get()
                                    .values())
                            .singleElement()
                            .satisfies(partition -> assertThat(partition.activeProducers())
                                    .as("idempotent producers")
                                    .hasSize(2));
                    gate.countDown();
                });
    }
}
