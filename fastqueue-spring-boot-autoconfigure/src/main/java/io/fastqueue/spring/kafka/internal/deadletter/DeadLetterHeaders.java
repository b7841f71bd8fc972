package io.fastqueue.spring.kafka.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.Causes;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.support.KafkaHeaders;

/**
 * The headers of a dead letter. They are stored data, and docs/kafka.md fixes their format. Any of them may be missing or
 * malformed, since a large dead letter goes without and other programs may write to the topic.
 */
final class DeadLetterHeaders {

    private static final String STAGE = "fastqueue_stage";
    private static final String OTHER_STAGE = "fastqueue_other_stage";
    private static final String ATTEMPTS = "fastqueue_attempts";
    private static final List<String> ALL = List.of(
            KafkaHeaders.DLT_ORIGINAL_TOPIC,
            KafkaHeaders.DLT_ORIGINAL_PARTITION,
            KafkaHeaders.DLT_ORIGINAL_OFFSET,
            KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP,
            KafkaHeaders.DLT_EXCEPTION_FQCN,
            KafkaHeaders.DLT_EXCEPTION_CAUSE_FQCN,
            KafkaHeaders.DLT_EXCEPTION_MESSAGE,
            STAGE,
            OTHER_STAGE,
            ATTEMPTS);
    private static final int MAX_MESSAGE_CHARS = 500;
    private static final int MAX_CLASS_CHARS = 500;

    private final Route route;

    DeadLetterHeaders(Route route) {
        this.route = route;
    }

    /** Returns the headers of a record, followed by those that say where it was and why it failed. */
    Headers write(ConsumerRecord<?, ?> record, Acknowledgment.Failure failure) {
        ByteBuffer partition = ByteBuffer.allocate(Integer.BYTES).putInt(record.partition());
        ByteBuffer offset = ByteBuffer.allocate(Long.BYTES).putLong(record.offset());
        Throwable error = failure.error();
        Throwable cause = Causes.rootOf(error);
        String message = Causes.messageOf(cause == null ? error : cause, MAX_MESSAGE_CHARS);
        Headers headers = new RecordHeaders(record.headers().toArray())
                .remove(OTHER_STAGE)
                .remove(KafkaHeaders.DLT_EXCEPTION_CAUSE_FQCN)
                .add(KafkaHeaders.DLT_ORIGINAL_TOPIC, record.topic().getBytes(UTF_8))
                .add(KafkaHeaders.DLT_ORIGINAL_PARTITION, partition.array())
                .add(KafkaHeaders.DLT_ORIGINAL_OFFSET, offset.array())
                .add(KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP, route.group().getBytes(UTF_8))
                .add(
                        KafkaHeaders.DLT_EXCEPTION_FQCN,
                        RecordedException.classNameOf(error).getBytes(UTF_8))
                .add(
                        KafkaHeaders.DLT_EXCEPTION_MESSAGE,
                        Objects.requireNonNullElse(message, "").getBytes(UTF_8))
                .add(STAGE, failure.stage().getBytes(UTF_8))
                .add(ATTEMPTS, String.valueOf(failure.attempts()).getBytes(UTF_8));
        if (cause != null) {
            headers.add(
                    KafkaHeaders.DLT_EXCEPTION_CAUSE_FQCN,
                    RecordedException.classNameOf(cause).getBytes(UTF_8));
        }
        failure.stages().stream()
                .filter(stage -> !stage.equals(failure.stage()))
                .forEach(stage -> headers.add(OTHER_STAGE, stage.getBytes(UTF_8)));
        return headers;
    }

    /** Returns false for the dead letters of other topics and groups, which may share the dead-letter topic. */
    boolean isOurs(Headers headers) {
        return route.topic().equals(text(headers, KafkaHeaders.DLT_ORIGINAL_TOPIC, route.topic()))
                && route.group().equals(text(headers, KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP, route.group()));
    }

    /** Returns the stages that a replay is for, or none if it is for all. */
    Set<String> stages(Headers headers) {
        if (attempts(headers) == 0) {
            return Set.of();
        }
        Set<String> stages = new HashSet<>(Set.of(stage(headers)));
        for (Header header : headers.headers(OTHER_STAGE)) {
            if (header.value() != null) {
                stages.add(new String(header.value(), UTF_8));
            }
        }
        return Set.copyOf(stages);
    }

    String stage(Headers headers) {
        return text(headers, STAGE, route.queue());
    }

    int attempts(Headers headers) {
        try {
            return Integer.parseInt(text(headers, ATTEMPTS, "0"));
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    RecordedException error(Headers headers) {
        String cause = text(headers, KafkaHeaders.DLT_EXCEPTION_CAUSE_FQCN, "");
        String message = text(headers, KafkaHeaders.DLT_EXCEPTION_MESSAGE, "");
        return new RecordedException(
                errorClass(headers), message, cause.isEmpty() ? null : new RecordedException(cause, null));
    }

    /** This is kept in memory for each dead letter, so it is short and shared, whatever another program has written. */
    private static String errorClass(Headers headers) {
        String name = text(headers, KafkaHeaders.DLT_EXCEPTION_FQCN, "").strip();
        return name.isEmpty()
                ? "unknown"
                : name.substring(0, Math.min(name.length(), MAX_CLASS_CHARS)).intern();
    }

    int originalPartition(Headers headers) {
        byte[] bytes = bytes(headers, KafkaHeaders.DLT_ORIGINAL_PARTITION);
        return bytes == null || bytes.length != Integer.BYTES
                ? 0
                : ByteBuffer.wrap(bytes).getInt();
    }

    /** Returns the record that a dead letter was made from, so that a failed replay does not pile up headers. */
    ConsumerRecord<byte[], byte[]> original(ConsumerRecord<byte[], byte[]> deadLetter) {
        byte[] offset = bytes(deadLetter.headers(), KafkaHeaders.DLT_ORIGINAL_OFFSET);
        Headers headers = new RecordHeaders(deadLetter.headers().toArray());
        ALL.forEach(headers::remove);
        return new ConsumerRecord<>(
                route.topic(),
                originalPartition(deadLetter.headers()),
                offset == null || offset.length != Long.BYTES
                        ? -1
                        : ByteBuffer.wrap(offset).getLong(),
                deadLetter.timestamp(),
                deadLetter.timestampType(),
                deadLetter.serializedKeySize(),
                deadLetter.serializedValueSize(),
                deadLetter.key(),
                deadLetter.value(),
                headers,
                Optional.empty());
    }

    private static String text(Headers headers, String name, String absent) {
        byte[] bytes = bytes(headers, name);
        return bytes == null ? absent : new String(bytes, UTF_8);
    }

    private static byte @Nullable [] bytes(Headers headers, String name) {
        Header header = headers.lastHeader(name);
        return header == null ? null : header.value();
    }

    /** Returns what is kept in memory of a record on the dead-letter topic. */
    TopicDeadLetter deadLetter(int partition, long offset, long timestamp, int keyAndValueBytes, Headers headers) {
        int bytes = keyAndValueBytes;
        for (Header header : headers) {
            bytes += header.key().length() + (header.value() == null ? 0 : header.value().length);
        }
        return new TopicDeadLetter(
                partition, offset, timestamp, bytes, originalPartition(headers), stages(headers), errorClass(headers));
    }
}
