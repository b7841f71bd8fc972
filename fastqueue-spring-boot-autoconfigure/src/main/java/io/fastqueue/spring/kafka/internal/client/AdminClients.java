package io.fastqueue.spring.kafka.internal.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;

/** Makes admin clients with the address and credentials of another client, whose calls soon give up. */
public final class AdminClients {

    private static final int TIMEOUT_MILLIS = 10_000;

    /** The settings that only a producer or a consumer knows. Any others may be for a plug-in, such as a login handler. */
    private static final Set<String> FOREIGN = new HashSet<>(ProducerConfig.configNames());

    static {
        FOREIGN.addAll(ConsumerConfig.configNames());
        FOREIGN.removeAll(AdminClientConfig.configNames());
    }

    private AdminClients() {}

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

    public static void close(Admin admin) {
        RetryingThread.close(() -> admin.close(Duration.ZERO));
    }
}
