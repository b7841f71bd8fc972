package io.fastqueue.spring.autoconfigure;

import io.fastqueue.broker.LocalBroker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartitionInfo;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;

/**
 * The base of tests on two brokers: the shared one, which has the id 1 and the groups' offsets, and one with the id 2,
 * which a test may stop. Each test begins with both.
 */
@Tag("long")
abstract class KafkaClusterFixture extends KafkaFixture {

    private static LocalBroker second;

    @BeforeEach
    final void joinSecondBroker() throws Exception {
        if (second == null) {
            committed(); // creates the topic of the offsets while only broker 1 can get it
            second = BROKER.startSecond();
            Runtime.getRuntime().addShutdownHook(new Thread(second::close));
        }
        startSecondBroker();
    }

    @AfterAll
    static void leaveOneBroker() {
        if (second != null) {
            second.stop();
        }
    }

    /** Returns when the cluster lists the broker, which then leads its partitions again. */
    final void startSecondBroker() {
        second.start();
        awaitBrokers(2);
    }

    /** Returns when the cluster has dropped the broker, so that the partitions that only it has are without a leader. */
    final void stopSecondBroker() {
        second.stop();
        awaitBrokers(1);
    }

    private void awaitBrokers(int count) {
        eventually().until(() -> admin.describeCluster().nodes().get().size() == count);
    }

    /** Creates the topic with one partition on each of the given brokers: with 1 and 2, partition 1 is on the second. */
    final void createTopicOn(int... brokers) throws Exception {
        Map<Integer, List<Integer>> replicas = new HashMap<>();
        for (int broker : brokers) {
            replicas.put(replicas.size(), List.of(broker));
        }
        create(new NewTopic(topic, replicas));
    }

    /** Creates the topic with a replica of each partition on both brokers. */
    final void createReplicatedTopic(int partitions, Map<String, String> settings) throws Exception {
        create(new NewTopic(topic, partitions, (short) 2).configs(settings));
    }

    private void create(NewTopic wanted) throws Exception {
        admin.createTopics(List.of(wanted)).all().get();
        eventually().ignoreExceptions().until(() -> !partitionsOf(topic).isEmpty());
    }

    final List<TopicPartitionInfo> partitionsOf(String name) throws Exception {
        return admin.describeTopics(List.of(name))
                .allTopicNames()
                .get()
                .get(name)
                .partitions();
    }
}
