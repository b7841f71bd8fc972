package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.kafka.KafkaQueue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.ProducerFactory;

/** Which of the application's settings the clients of a queue take, and when. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("long")
class KafkaClientsTest extends KafkaSaslFixture {

    private static final String TROUBLE = "Queue 'orders' cannot";

    @BeforeEach
    void createTopicForTheUser() throws Exception {
        createTopic(1);
        allow(ResourceType.TOPIC, topic, AclOperation.READ, AclOperation.WRITE);
        allow(ResourceType.TOPIC, topic + "-dlt", AclOperation.READ);
        allow(ResourceType.GROUP, group, AclOperation.READ);
    }

    private static void awaitHealthyWithLag(ApplicationContext context, long lag) {
        eventually().untilAsserted(() -> {
            assertThat(orders(context).kafkaStats().lag()).isEqualTo(lag);
            assertThat(orders(context).kafkaStats().trouble()).isNull();
        });
    }

    private static ApplicationContextRunner withoutConsumerFactory(ApplicationContextRunner runner) {
        return runner.withInitializer(context -> context.addBeanFactoryPostProcessor(beans -> {
            ((BeanDefinitionRegistry) beans).removeBeanDefinition("kafkaConsumerFactory");
            ((BeanDefinitionRegistry) beans).removeBeanDefinition("kafkaListenerContainerFactory");
        }));
    }

    @Test
    void aPushingInstanceNeedsOnlyTheProducersLogin(CapturedOutput output) {
        application(login("spring.kafka.producer")).run(context -> {
            awaitHealthyWithLag(context, 0);
            assertThat(orders(context).pushDurably(new Order(0))).succeedsWithin(PATIENCE);
            awaitHealthyWithLag(context, 1);
        });

        assertThat(output).doesNotContain(TROUBLE);
    }

    @Test
    void aConsumingInstanceNeedsOnlyTheConsumersLoginEvenBeforeItsFirstPop(CapturedOutput output) throws Exception {
        write(List.of(record(json(7))));

        application(login("spring.kafka.consumer")).run(context -> {
            awaitHealthyWithLag(context, 1);
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(7));
            awaitHealthyWithLag(context, 0);
        });

        assertThat(output).doesNotContain(TROUBLE);
    }

    @Test
    void withoutAConsumerFactoryPushesWorkAndPopsSayWhatIsMissing() {
        withoutConsumerFactory(application(login("spring.kafka.producer"))).run(context -> {
            assertThat(context).doesNotHaveBean(ConsumerFactory.class);
            assertThat(orders(context).pushDurably(new Order(0))).succeedsWithin(PATIENCE);
            awaitHealthyWithLag(context, 1);

            assertThatIllegalStateException()
                    .isThrownBy(orders(context)::tryPop)
                    .withMessageContaining("ConsumerFactory");
        });
    }

    @Test
    void withoutAConsumerFactoryAListenerFailsTheStart() {
        withoutConsumerFactory(listening(id -> {}))
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining("'orders' cannot be consumed without a ConsumerFactory"));
    }

    @Test
    void aChangedPasswordTakesEffectWithoutARestart() {
        listening(id -> {}, login())
                .withPropertyValues(
                        "spring.kafka.consumer.properties.session.timeout.ms=6000", // a member that is locked out
                        // cannot leave
                        "spring.kafka.producer.properties.request.timeout.ms=2000",
                        "spring.kafka.producer.properties.delivery.timeout.ms=3000")
                .run(context -> {
                    push(context, 0, 1);
                    awaitIdle(context);

                    setPassword("second");
                    eventually()
                            .untilAsserted(() -> assertThat(
                                            orders(context).kafkaStats().trouble())
                                    .contains("cannot reach Kafka (SaslAuthenticationException"));
                    // The producer's connection may be a little younger than the monitor's.
                    eventually().pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
                        push(context, 1, 2);
                        assertThat(orders(context).kafkaStats().trouble()).contains("cannot send");
                    });

                    Map<String, Object> changed = Map.of("sasl.jaas.config", jaas("second"));
                    ProducerFactory<?, ?> producers = context.getBean(ProducerFactory.class);
                    ConsumerFactory<?, ?> consumers = context.getBean(ConsumerFactory.class);
                    producers.updateConfigs(changed);
                    consumers.updateConfigs(changed);
                    push(context, 2, 3);

                    eventually().until(() -> seen.contains(2));
                    awaitHealthyWithLag(context, 0);
                });
    }

    @Test
    void theApplicationsKafkaAdminCreatesADeadLetterTopicThatTheQueuesUserMayNot() throws Exception {
        allow(ResourceType.TOPIC, topic + "-dlt", AclOperation.WRITE);
        write(List.of(record("unreadable")));

        listening(id -> {}, login())
                .withBean(KafkaAdmin.class, () -> new KafkaAdmin(Map.of("bootstrap.servers", BROKER.address())))
                .run(KafkaFixture::awaitIdle);

        assertThat(values(topic + "-dlt")).containsExactly("unreadable");
    }

    @Test
    void allMonitorsShareOneClientAndOneThatIsRefusedDoesNotDisturbTheRest() throws Exception {
        write(List.of(record(json(0))));
        allow(ResourceType.GROUP, group + "-audit", AclOperation.DESCRIBE);
        AdminRequests.reset();

        application(login())
                .withPropertyValues(
                        AdminRequests.PROPERTY,
                        "fastqueue.defaults.implementation=kafka",
                        "fastqueue.queues.audit.type=java.lang.String",
                        "fastqueue.queues.audit.kafka.topic=" + topic,
                        "fastqueue.queues.audit.kafka.group=" + group + "-audit",
                        "fastqueue.queues.secret.type=java.lang.String")
                .run(context -> {
                    KafkaQueue<?> audit = context.getBean("audit", KafkaQueue.class);
                    KafkaQueue<?> secret = context.getBean("secret", KafkaQueue.class);
                    eventually().untilAsserted(() -> {
                        assertThat(audit.kafkaStats().lag()).isEqualTo(1);
                        assertThat(secret.kafkaStats().trouble()).startsWith("cannot look at its topic");
                    });
                    write(List.of(record(json(1))));
                    awaitHealthyWithLag(context, 2);

                    assertThat(AdminRequests.of("lag-monitor")).hasSize(1);
                });
    }
}
