package io.fastqueue.spring.kafka.internal.client;

import io.fastqueue.spring.internal.RetryingThread;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * The admin clients of a context's queues. Each has the address and credentials of another client, and calls that soon give
 * up. Users with equal settings share one, so the number of connections does not grow with the number of queues.
 */
public final class AdminClients {

    private static final int TIMEOUT_MILLIS = 10_000;

    /** The settings that only a producer or a consumer knows. Any others may be for a plug-in, such as a login handler. */
    private static final Set<String> FOREIGN = new HashSet<>(ProducerConfig.configNames());

    static {
        FOREIGN.addAll(ConsumerConfig.configNames());
        FOREIGN.removeAll(AdminClientConfig.configNames());
    }

    private final Map<Map<String, Object>, Shared> bySettings = new HashMap<>();

    /** A client, which each of its users closes once. */
    public final class Shared implements AutoCloseable {

        public final Admin admin;
        private int users;

        private Shared(Map<String, Object> settings) {
            this.admin = Admin.create(settings);
        }

        /** It may have failed, so it gets no further users: only a new client starts again from the bootstrap servers. */
        @Override
        public void close() {
            synchronized (AdminClients.this) {
                bySettings.values().remove(this);
                if (--users > 0) {
                    return;
                }
            }
            RetryingThread.close(() -> admin.close(Duration.ZERO));
        }
    }

    public synchronized Shared borrow(Map<String, Object> settings) {
        Shared shared = bySettings.computeIfAbsent(settings, Shared::new);
        shared.users++;
        return shared;
    }

    /**
     * Returns the settings of an admin client.
     *
     * @param retries how often a request is repeated. Kafka's client looks for a missing leader or coordinator without any
     *     pause, thousands of times a second, and only this ends that before the time-out.
     */
    public static Map<String, Object> settings(Map<String, Object> ofClient, int retries) {
        Map<String, Object> settings = new HashMap<>(ofClient);
        settings.keySet().removeAll(FOREIGN);
        settings.put(AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
        settings.put(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
        settings.put(AdminClientConfig.RETRIES_CONFIG, retries);
        return settings;
    }

    /** Waits for the broker's answer. A failure is thrown as the Kafka exception that it is. */
    public static <R> R await(Future<R> answer) {
        try {
            return answer.get();
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
        }
    }

    public static String clusterOf(Admin admin) {
        return await(admin.describeCluster().clusterId());
    }

    /** Returns a topic's description, with the client's rights to it if those are wanted, or null if there is no such topic. */
    public static @Nullable TopicDescription describe(Admin admin, String topic, boolean withRights) {
        DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(withRights);
        try {
            return await(admin.describeTopics(List.of(topic), options).allTopicNames())
                    .get(topic);
        } catch (UnknownTopicOrPartitionException e) {
            return null;
        }
    }
}
