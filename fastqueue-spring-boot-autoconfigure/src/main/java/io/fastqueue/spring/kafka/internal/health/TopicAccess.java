package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles.Kind;
import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * Two things that a Kafka consumer does not tell about its topic: that the topic was deleted and created again, and that it may
 * be read after it was refused. Each consumer has one of these, which learns from the descriptions of the topic that the
 * {@link TopicMonitor} asks for, on its thread.
 */
public final class TopicAccess implements AutoCloseable {

    private final KafkaTroubles troubles;
    private final Runnable onClose;
    private volatile @Nullable TopicIdentity identity;
    private volatile @Nullable TopicAuthorizationException refusal;
    private volatile boolean recreated;
    private volatile boolean answered;
    private volatile boolean closed;

    TopicAccess(KafkaTroubles troubles, Runnable onClose) {
        this.troubles = troubles;
        this.onClose = onClose;
    }

    /** Describes the topic, with a client that logs in as the consumer does. Returns null if there is no such topic. */
    @Nullable
    TopicDescription describe(Admin admin, String name) {
        TopicAuthorizationException refusalWhenAsked = refusal;
        TopicIdentity known = identity;
        try {
            TopicDescription topic = AdminClients.describe(admin, name, true);
            if (topic != null) {
                described(known == null ? AdminClients.clusterOf(admin) : known.cluster(), topic, refusalWhenAsked);
            }
            return topic;
        } catch (TopicAuthorizationException hidden) {
            refuse(hidden);
            throw hidden; // the monitor reports this error, and all others
        } finally {
            answered = true;
        }
    }

    private synchronized void described(
            String cluster, TopicDescription topic, @Nullable TopicAuthorizationException refusalWhenAsked) {
        TopicIdentity present = new TopicIdentity(cluster, topic.topicId());
        if (identity == null) {
            identity = present;
        }
        recreated = !present.equals(identity);
        if (closed || !Objects.equals(refusal, refusalWhenAsked)) {
            return; // a description that was asked for before a refusal says nothing about it
        }
        Set<AclOperation> rights = topic.authorizedOperations();
        boolean granted = rights != null && rights.contains(AclOperation.READ);
        if (refusalWhenAsked == null || granted) {
            troubles.clear(Kind.READING);
        } else {
            troubles.report(Kind.READING, refusalWhenAsked);
        }
        if (granted || rights == null) { // if the broker does not list the rights, only another attempt can tell
            refusal = null;
        }
    }

    /** Notes that the broker has refused a request. That holds until a later description grants the right to read. */
    public synchronized void refuse(TopicAuthorizationException error) {
        if (refusal == null) {
            refusal = error;
        }
    }

    public boolean isRefused() {
        return refusal != null;
    }

    /** Returns whether the first description has arrived, or has failed to. */
    public boolean isAnswered() {
        return answered;
    }

    /** Returns the topic that was first seen under the name, or null until one is. */
    public @Nullable TopicIdentity identity() {
        return identity;
    }

    /** Returns whether the name now belongs to another topic than {@link #identity}. */
    public boolean isRecreated() {
        return recreated;
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            troubles.forget(Kind.READING);
        }
        onClose.run();
    }
}
