package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
@Tag("long")
class KafkaReadRightsTest extends KafkaSaslFixture {

    @BeforeEach
    void allowAllButTheTopic() throws Exception {
        allow(ResourceType.GROUP, group, AclOperation.READ);
        allow(ResourceType.TOPIC, topic + "-dlt", AclOperation.READ);
        allow(ResourceType.TOPIC, topic + "-dlt-state", AclOperation.READ);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void withoutTheRightToReadAMemberSaysSoOnceAndWaitsInItsGroup(String protocol, CapturedOutput output)
            throws Exception {
        createTopic(2);
        write(List.of(record(json(1))));
        allow(ResourceType.TOPIC, topic, AclOperation.DESCRIBE);

        instance(protocol).run(context -> {
            awaitTrouble(context, "cannot read its topic");
            List<String> members = members();
            assertThat(members).hasSize(1);
            assertThroughout(Duration.ofSeconds(2), () -> assertThat(members()).isEqualTo(members));

            allow(ResourceType.TOPIC, topic, AclOperation.READ);
            eventually().until(() -> committed() == 1);

            assertThat(orders(context).kafkaStats().trouble()).isNull();
            assertThat(members()).isEqualTo(members);
        });

        assertThat(seen).containsExactly(1);
        assertThat(output.getAll().lines().filter(line -> line.contains("io.fastqueue.spring.kafka")))
                .satisfiesExactly(
                        line -> assertThat(line).contains("cannot read its topic"),
                        line -> assertThat(line).contains("can read its topic again"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aTopicThatCouldNotEvenBeSeenIsReadOnceThatIsAllowed(String protocol, CapturedOutput output) throws Exception {
        createTopic(1);
        write(List.of(record(json(1))));

        instance(protocol).run(context -> {
            awaitTrouble(context, "cannot look at its topic");
            allow(ResourceType.TOPIC, topic, AclOperation.READ);

            eventually()
                    .until(() ->
                            committed() == 1 && orders(context).kafkaStats().trouble() == null);
        });

        assertThat(seen).containsExactly(1);
        assertThat(output).containsOnlyOnce("Queue 'orders' cannot").doesNotContain("Topic authorization failed for");
    }

    private ApplicationContextRunner instance(String protocol) {
        return listening(id -> {}, login())
                .withPropertyValues(
                        "spring.kafka.consumer.properties.group.protocol=" + protocol,
                        "spring.kafka.consumer.heartbeat-interval=" + (protocol.equals("classic") ? "200ms" : ""));
    }

    private static void awaitTrouble(ApplicationContext context, String text) {
        eventually()
                .untilAsserted(() -> assertThat(orders(context).kafkaStats().trouble())
                        .contains(text, "TopicAuthorizationException"));
    }

    private List<String> members() throws Exception {
        return admin.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
                .map(MemberDescription::consumerId)
                .toList();
    }
}
