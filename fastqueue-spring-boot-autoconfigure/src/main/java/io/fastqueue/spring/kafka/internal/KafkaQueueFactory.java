package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.internal.codec.Codecs;
import io.fastqueue.spring.internal.disk.DiskQueueFactory;
import io.fastqueue.spring.internal.properties.BeanReference;
import io.fastqueue.spring.internal.properties.KafkaQueueProperties;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.internal.properties.QueueProperties;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.spring.kafka.internal.producer.LocalQueue;
import io.fastqueue.spring.kafka.internal.producer.OutgoingRecord;
import io.fastqueue.worker.DeadLetterOverflow;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** Checks the declarations of queues on Kafka, and builds the queues. It exists also where Kafka is not on the class path, so it must not import that. */
public final class KafkaQueueFactory implements QueueFactory {

    /** What Kafka allows. */
    private static final Pattern TOPIC = Pattern.compile("(?!\\.{1,2}$)[a-zA-Z0-9._-]{1,249}");

    private final Environment environment;
    private final ConfigurableListableBeanFactory beans;
    private final Map<List<String>, String> queuesByTopicAndGroup = new HashMap<>();

    /** The context's queues share them. They are made late, since they need Kafka's classes. */
    private final Supplier<AdminClients> admins = SingletonSupplier.of(() -> new AdminClients());

    public KafkaQueueFactory(Environment environment, ConfigurableListableBeanFactory beans) {
        this.environment = environment;
        this.beans = beans;
    }

    @Override
    public Class<?> check(QueueDeclaration queue) {
        if (!ClassUtils.isPresent("org.springframework.kafka.core.ProducerFactory", beans.getBeanClassLoader())) {
            throw invalid(
                    queue,
                    "needs Spring for Apache Kafka, which is not on the class path.",
                    "Add the dependency " + dependency() + ".");
        }
        if (queue.properties().type() == null) {
            throw invalid(
                    queue,
                    "has no type, which it needs in order to read its records.",
                    "Set " + queue.key("type") + " to the class of its elements, such as com.acme.Order.");
        }
        if (isOnDisk(queue)) {
            DiskQueueFactory.directoryOf(queue);
        }
        if (queue.properties().maxPerKey() > 0) {
            throw queue.invalid(
                    "max-per-key",
                    "The Kafka queue '" + queue.name()
                            + "' cannot limit a key, because its backlog is in the topic, which does not count by key.",
                    "Set " + queue.key("max-per-key") + " to 0, or use the implementation disk or jdbc.");
        }
        Codecs.check(queue, beans);
        return KafkaQueue.class;
    }

    @Override
    public IQueue<Object> create(QueueDeclaration queue) {
        // The queue's threads keep the class loader of this moment, and pass it on to their clients.
        ClassLoader original = ClassUtils.overrideThreadContextClassLoader(beans.getBeanClassLoader());
        try {
            return build(queue);
        } finally {
            ClassUtils.overrideThreadContextClassLoader(original);
        }
    }

    private IQueue<Object> build(QueueDeclaration queue) {
        QueueProperties properties = queue.properties();
        Route route = routeOf(queue);
        Clients clients = Clients.of(route, admins.get(), beans, environment);
        if (clients == null) {
            throw invalid(
                    queue,
                    "needs one ProducerFactory bean, from which it takes its client settings.",
                    "Add the dependency " + dependency() + ", or mark one of several as @Primary.");
        }
        ResolvableType type = Codecs.typeOf(queue, beans);
        ClassLoader loader = beans.getBeanClassLoader();
        BeanReference mapper = properties.kafka().mapper() != null
                ? queue.bean("kafka.mapper", properties.kafka().mapper())
                : queue.bean("mapper", properties.mapper());
        RecordFormat format = new RecordFormat(
                route.topic(),
                Codecs.elements(queue, beans, mapper),
                Codecs.contexts(queue, beans),
                Codecs.keys(queue, beans, mapper));
        Optional.ofNullable(queue.keyFunction("kafka.key", properties.kafka().key(), type, loader))
                .ifPresent(format::keyBy);
        Function<Object, @Nullable Object> key = queue.keyFunction(() -> type, loader);
        Optional.ofNullable(key).ifPresent(format::keyBy);
        boolean mayCreateTopic = environment.getProperty("spring.kafka.admin.auto-create", Boolean.class, true);
        return new TopicQueue<>(clients, format, localQueueOf(queue, format), key, mayCreateTopic);
    }

    @Override
    public boolean measuresElements(QueueDeclaration queue) {
        return isOnDisk(queue);
    }

    private static boolean isOnDisk(QueueDeclaration queue) {
        return StringUtils.hasText(queue.properties().disk().directory());
    }

    private static LocalQueue<Object> localQueueOf(QueueDeclaration queue, RecordFormat format) {
        QueueProperties properties = queue.properties();
        QueueBuilder<OutgoingRecord> settings = QueueBuilder.<OutgoingRecord>named(queue.name())
                .capacity(properties.capacity())
                .overflow(properties.overflow());
        boolean mayDrop = properties.listener().deadLetterOverflow() == DeadLetterOverflow.DROP_OLDEST;
        return isOnDisk(queue)
                ? DiskQueueFactory.open(queue, directory -> new LocalQueue<>(settings, directory, format, mayDrop))
                : new LocalQueue<>(settings, null, format, mayDrop);
    }

    private synchronized Route routeOf(QueueDeclaration queue) {
        KafkaQueueProperties keys = queue.properties().kafka();
        String topic = requireTopic(queue, "kafka.topic", Objects.requireNonNullElse(keys.topic(), queue.name()));
        String deadLetters = requireTopic(
                queue, "kafka.dead-letter-topic", Objects.requireNonNullElse(keys.deadLetterTopic(), topic + "-dlt"));
        if (deadLetters.equals(topic)) {
            throw queue.invalid(
                    "kafka.dead-letter-topic",
                    "The queue '" + queue.name() + "' would read its own dead letters without end.",
                    "Name another topic than '" + topic + "'.");
        }
        String group = keys.group() != null ? keys.group() : environment.getProperty("spring.application.name");
        if (!StringUtils.hasText(group)) {
            throw invalid(
                    queue,
                    "has no consumer group.",
                    "Set spring.application.name, or " + queue.key("kafka.group") + ".");
        }
        if (Clients.isStreamsGroup(beans, group)) {
            throw invalid(
                    queue,
                    "has the group '" + group + "' of the application's Kafka Streams, which cannot share its group.",
                    "Set " + queue.key("kafka.group") + " to another name.");
        }
        String rival = queuesByTopicAndGroup.putIfAbsent(List.of(topic, group), queue.name());
        if (rival != null && !rival.equals(queue.name())) {
            throw invalid(
                    queue,
                    "has the topic '" + topic + "' and the group '" + group + "' of the queue '" + rival
                            + "', so each would get the other's elements.",
                    "Set " + queue.key("kafka.topic")
                            + " to another topic. If both queues should get every element, set "
                            + queue.key("kafka.group") + " to another group.");
        }
        return new Route(queue.name(), topic, group, deadLetters, keys.group() != null);
    }

    private static String requireTopic(QueueDeclaration queue, String key, String topic) {
        if (!TOPIC.matcher(topic).matches()) {
            throw invalid(
                    queue,
                    "cannot have a topic named '" + topic + "'.",
                    "Set " + queue.key(key) + " to at most 249 ASCII letters, digits, dots, dashes and underscores.");
        }
        return topic;
    }

    private static QueueConfigurationException invalid(QueueDeclaration queue, String problem, String action) {
        return queue.invalid("implementation", "The Kafka queue '" + queue.name() + "' " + problem, action);
    }

    private static String dependency() {
        return SpringBootVersion.getVersion().startsWith("3.")
                ? "org.springframework.kafka:spring-kafka"
                : "org.springframework.boot:spring-boot-starter-kafka";
    }
}
