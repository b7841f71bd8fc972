package io.fastqueue.spring.kafka.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class TopicIdentityTest {

    private static final Uuid FIRST = new Uuid(0, 11);
    private static final Uuid SECOND = new Uuid(0, 12);

    private final TopicIdentity identity = new TopicIdentity("east", FIRST);

    @Test
    void onlyAnOffsetOfAnotherTopicInTheSameClusterIsVoid() {
        assertThat(identity.isOfAnotherTopic(new TopicIdentity("east", SECOND).offset(5)))
                .isTrue();

        assertThat(List.of(
                        identity.offset(5),
                        new TopicIdentity("west", SECOND).offset(5),
                        new OffsetAndMetadata(5),
                        new OffsetAndMetadata(5, "of another program")))
                .noneMatch(identity::isOfAnotherTopic);
    }

    @Test
    void theMetadataIsStoredDataAndKeepsItsForm() {
        assertThat(identity.offset(5).metadata()).isEqualTo("fastqueue:east:AAAAAAAAAAAAAAAAAAAACw");
    }
}
