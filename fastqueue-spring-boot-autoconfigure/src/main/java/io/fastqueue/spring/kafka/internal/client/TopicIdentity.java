package io.fastqueue.spring.kafka.internal.client;

import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;

/**
 * Tells a topic from an earlier one of the same name. Each commit carries this as its metadata. A consumer that has not yet
 * noticed that its topic was created again goes on committing offsets of the old one, and the broker accepts those.
 */
public record TopicIdentity(String cluster, Uuid topic) {

    private static final String MARK = "fastqueue:";

    /** Returns an offset in this topic, to commit. */
    public OffsetAndMetadata offset(long offset) {
        return new OffsetAndMetadata(offset, prefix() + topic);
    }

    /**
     * Returns whether a committed offset is of another topic in this cluster. One that a tool has set, or has translated
     * from another cluster along with its metadata, is not.
     */
    public boolean isOfAnotherTopic(OffsetAndMetadata committed) {
        return committed.metadata().startsWith(prefix()) && namesAnotherTopic(committed, topic);
    }

    /** Like {@link #isOfAnotherTopic}, in whatever cluster. That needs no request for the cluster's id. */
    public static boolean namesAnotherTopic(OffsetAndMetadata committed, Uuid topic) {
        return committed.metadata().startsWith(MARK) && !committed.metadata().endsWith(":" + topic);
    }

    private String prefix() {
        return MARK + cluster + ":";
    }
}
