package io.fastqueue.spring.kafka.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record of the state topic: what has become of one group's dead letters in a range of the dead-letter topic, both ends
 * included. It is stored data. The end is the value, so that compaction keeps only the latest of a range that grows.
 */
record Mark(Kind kind, int partition, long first, long last) {

    enum Kind {
        /** They are to be handled again, unless they are settled. */
        REPLAY,
        /** They are discarded or dropped, or their replay is over. */
        SETTLED
    }

    private static final Pattern KEY = Pattern.compile("(replay|settled) (\\d{1,9}) (\\d{1,18}) (.+)", Pattern.DOTALL);
    private static final Pattern VALUE = Pattern.compile("\\d{1,18}");

    /** The {@code scope} says whose dead letters are meant. */
    ProducerRecord<byte[], byte[]> write(String topic, String scope) {
        String key = kind.name().toLowerCase(Locale.ROOT) + " " + partition + " " + first + " " + scope;
        return new ProducerRecord<>(
                topic, key.getBytes(UTF_8), Long.toString(last).getBytes(UTF_8));
    }

    /** Returns null unless the record is a mark of that scope. */
    static @Nullable Mark read(ConsumerRecord<byte[], byte[]> record, String scope) {
        if (record.key() == null || record.value() == null) {
            return null;
        }
        Matcher key = KEY.matcher(new String(record.key(), UTF_8));
        String value = new String(record.value(), UTF_8);
        if (!key.matches()
                || !key.group(4).equals(scope)
                || !VALUE.matcher(value).matches()) {
            return null;
        }
        Mark mark = new Mark(
                Kind.valueOf(key.group(1).toUpperCase(Locale.ROOT)),
                Integer.parseInt(key.group(2)),
                Long.parseLong(key.group(3)),
                Long.parseLong(value));
        return mark.first <= mark.last ? mark : null;
    }
}
