package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * Finds out two things that a Kafka consumer does not tell: that its topic was deleted and created again, and that it may read
 * after it was refused. It asks an admin client every few seconds, from the fetcher's thread, and never waits for the answer.
 */
final class TopicProbe {

    private record Question(Future<String> cluster, Future<TopicDescription> topic) {}

    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long URGENT_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Admin admin;
    private final String topic;
    private final KafkaTroubles trouble;
    private @Nullable Question question;
    private long askedAt;
    private @Nullable TopicIdentity identity;
    private boolean recreated;
    private boolean answered;
    private @Nullable TopicAuthorizationException refusal;

    /** Takes a client that logs in as the consumer does. */
    TopicProbe(Admin admin, String topic, KafkaTroubles trouble) {
        this.admin = admin;
        this.topic = topic;
        this.trouble = trouble;
        ask();
    }

    /**
     * Takes an answer that has come, or asks again if that is due.
     *
     * @param awaited whether partitions wait for the topic's identity
     * @throws ExecutionException if this client will get no answer, as with a wrong password
     */
    void update(boolean awaited) throws InterruptedException, ExecutionException {
        Question asked = question;
        if (asked == null) {
            boolean urgent = awaited && identity == null && !isRefused();
            if (System.nanoTime() - askedAt >= (urgent ? URGENT_INTERVAL_NANOS : INTERVAL_NANOS)) {
                ask();
            }
        } else if (asked.cluster.isDone() && asked.topic.isDone()) {
            question = null;
            answered = true;
            try {
                take(asked.cluster.get(), asked.topic.get());
            } catch (ExecutionException e) {
                // The lag monitor reports an outage, a missing topic, and one that we may not see.
                if (e.getCause() instanceof TopicAuthorizationException hidden) {
                    refuse(hidden);
                } else if (!(e.getCause() instanceof RetriableException)) {
                    throw e;
                }
            }
        }
    }

    private void ask() {
        DescribeTopicsOptions withRights = new DescribeTopicsOptions().includeAuthorizedOperations(true);
        askedAt = System.nanoTime();
        question = new Question(
                admin.describeCluster().clusterId(),
                Objects.requireNonNull(admin.describeTopics(List.of(topic), withRights)
                        .topicNameValues()
                        .get(topic)));
    }

    private void take(String cluster, TopicDescription description) {
        TopicIdentity present = new TopicIdentity(cluster, description.topicId());
        if (identity == null) {
            identity = present;
        }
        recreated = !present.equals(identity);
        Set<AclOperation> rights = description.authorizedOperations();
        boolean granted = rights != null && rights.contains(AclOperation.READ);
        if (refusal == null || granted) {
            trouble.clear(KafkaTroubles.Kind.READING);
        } else {
            trouble.report(KafkaTroubles.Kind.READING, refusal);
        }
        if (granted || rights == null) { // if the broker does not say, only another attempt can tell
            refusal = null;
        }
    }

    /** Says that the broker has refused a request. That holds until the answer to a later question grants the right. */
    void refuse(TopicAuthorizationException error) {
        if (refusal == null) {
            refusal = error;
            question = null;
        }
    }

    boolean isRefused() {
        return refusal != null;
    }

    /** Returns whether the first question has had its answer, or has failed. */
    boolean isAnswered() {
        return answered;
    }

    /** Returns the topic that was first seen under the name, or null until then. */
    @Nullable
    TopicIdentity identity() {
        return identity;
    }

    /** Returns whether another topic has the name now. */
    boolean isRecreated() {
        return recreated;
    }
}
