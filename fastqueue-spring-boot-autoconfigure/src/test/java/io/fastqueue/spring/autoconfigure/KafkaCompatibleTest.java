package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Dead letters ask no more of a broker than the queue's own records do. {@code TopicsTest} has services that refuse settings. */
class KafkaCompatibleTest extends KafkaFixture {

    /** Notes the compression of the producer of each record. */
    public static class Compressions implements ProducerInterceptor<byte[], byte[]> {
        static final Queue<Object> USED = new ConcurrentLinkedQueue<>();

        private Object compression;

        @Override
        public void configure(Map<String, ?> settings) {
            compression = settings.get("compression.type");
        }

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            USED.add(compression);
            return record;
        }

        @Override
        public void onAcknowledgement(RecordMetadata metadata, Exception error) {}

        @Override
        public void close() {}
    }

    @BeforeEach
    void forgetCompressions() {
        Compressions.USED.clear();
    }

    private ApplicationContextRunner compressingWith(String type) {
        return listening(
                id -> {},
                "spring.kafka.producer.compression-type=" + type,
                "spring.kafka.producer.properties.interceptor.classes=" + Compressions.class.getName());
    }

    @Test
    void deadLettersAndTheirMarksHaveTheApplicationsCompression() throws Exception {
        createTopic(1);
        write(List.of(record("unreadable")));

        compressingWith("lz4").run(context -> {
            awaitIdle(context);
            assertThat(Contexts.listeners(context).of("orders").deadLetters().discard())
                    .isOne();
        });

        assertThat(Compressions.USED).containsExactly("lz4", "lz4");
    }

    @Test
    void onlyADeadLetterThatIsOtherwiseTooLargeGetsGzipAndItKeepsItsHeaders() throws Exception {
        createTopic(1);
        createTopic(topic + "-dlt", 1, Map.of("max.message.bytes", "2000"));
        write(List.of(record("x".repeat(50_000))));

        compressingWith("none").run(KafkaFixture::awaitIdle);

        assertThat(Compressions.USED).containsExactly("none", "gzip");
        ConsumerRecord<byte[], byte[]> dead = read(topic + "-dlt").get(0);
        assertThat(dead.value()).hasSize(50_000);
        assertThat(dead.headers().lastHeader("fastqueue_stage").value()).isEqualTo("orders".getBytes(UTF_8));
    }

    /** The broker refuses the name, because its metrics could not tell the two topics apart. */
    @Test
    void aRefusalToCreateTheDeadLetterTopicIsShownInTheBrokersWords() throws Exception {
        createTopic(1);
        createTopic(topic + "_dead", 1, Map.of());
        write(List.of(record("unreadable")));

        listening(id -> {}, KEYS + "kafka.dead-letter-topic=" + topic + ".dead")
                .run(context -> eventually()
                        .untilAsserted(
                                () -> assertThat(orders(context).kafkaStats().trouble())
                                        .contains("dead-letter topic", "collides with")));
    }
}
