package io.fastqueue.spring.kafka.internal.client;

import io.fastqueue.worker.internal.durable.DurableSource.Diagnosis;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** What is wrong between a queue and Kafka now. It logs when a kind of trouble begins and ends, however long it lasts. */
public final class KafkaTroubles {

    /** What the queue cannot do, gravest first. */
    public enum Kind {
        BROKER("reach Kafka"),
        RIGHTS("look at its topic"),
        TOPIC("use its topic"),
        LEADER("use all of its partitions"),
        OFFSETS("measure its lag"),
        SENDING("send"),
        PARTITION("send to every partition"),
        BLOCKED("send more"),
        FETCHING("fetch"),
        READING("read its topic"),
        JAMMED("fetch more"),
        COMMITTING("commit"),
        DEAD_LETTERING("write to its dead-letter topic");

        private final String verb;

        Kind(String verb) {
            this.verb = verb;
        }
    }

    public static final Log log = LogFactory.getLog("io.fastqueue.spring.kafka");

    private final String subject;

    /** The text of each present trouble, gravest first. It is changed under the lock, and may be read without. */
    private final ConcurrentSkipListMap<Kind, String> open = new ConcurrentSkipListMap<>();

    public KafkaTroubles(String queue) {
        this.subject = "Queue '" + queue + "' ";
    }

    /** Reports an error of a Kafka client. Its message is safe to show, since the client sees only bytes and no elements. */
    public void report(Kind kind, Throwable error) {
        report(kind, describe(error));
    }

    public static String describe(Throwable error) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(error);
        return cause.getClass().getSimpleName() + (cause.getMessage() == null ? "" : ": " + cause.getMessage());
    }

    public synchronized void report(Kind kind, String cause) {
        String text = "cannot " + kind.verb + " (" + cause.replaceAll("\\p{Cntrl}+", " ") + ")";
        if (open.put(kind, text) == null) {
            log.warn(subject + text + ", and keeps trying.");
        }
    }

    public boolean has(Kind kind) {
        return open.containsKey(kind);
    }

    /** Ends a trouble, if there is one of that kind. If there is none it takes no lock, so it may be called for each record. */
    public void clear(Kind kind) {
        if (has(kind)) {
            synchronized (this) {
                if (open.remove(kind) != null) {
                    log.info(subject + "can " + kind.verb + " again.");
                }
            }
        }
    }

    /** Forgets trouble that no longer applies, without saying that it is mended. */
    public synchronized void forget(Kind kind) {
        open.remove(kind);
    }

    /** Returns the gravest trouble, without the exception's message. {@link #current} has that. */
    public synchronized @Nullable Diagnosis diagnosis() {
        if (open.isEmpty()) {
            return null;
        }
        Kind kind = open.firstKey();
        String remedy = kind == Kind.BLOCKED || kind == Kind.JAMMED
                ? "Replay or discard its dead letters"
                : "Check the broker, the topic and the keys under spring.kafka";
        return new Diagnosis("cannot " + kind.verb, remedy + "; its field kafka.trouble has the details");
    }

    public synchronized @Nullable String current() {
        return open.isEmpty() ? null : String.join("; ", open.values());
    }
}
