package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** The records are stored data: these bytes must stay readable by every later release. */
@ExtendWith(OutputCaptureExtension.class)
class KafkaFormatTest extends KafkaFixture {

    enum Size {
        SMALL
    }

    record Payment(long id, String note, BigDecimal amount, Instant at) {}

    record Keyed(int index) {
        static final List<Object> KEYS =
                Arrays.asList("a", 12L, Size.SMALL, new UUID(0, 1), new byte[] {'b'}, new Order(3), null);

        public Object key() {
            return KEYS.get(index);
        }
    }

    static class Basket {
        private final List<String> items = new ArrayList<>();

        public List<String> getItems() {
            return items;
        }
    }

    record V2(long id, int priority) {}

    record Meeting(OffsetDateTime offset, ZonedDateTime zoned) {}

    record Wrapper<T>(T body) {}

    static class Unwrapping {
        final List<Order> orders = new CopyOnWriteArrayList<>();

        @QueueListener(value = "orders", key = "body.id")
        void take(Wrapper<Order> wrapper) {
            orders.add(wrapper.body());
        }
    }

    private static final Payment PAYMENT =
            new Payment(7, "Grüße", new BigDecimal("9.90"), Instant.parse("2027-01-02T03:04:05Z"));

    @Test
    void theDocumentedRecordIsWhatIsWrittenAndCanBeRead() throws Exception {
        String documented = Manual.page("kafka.md")
                .section("Record format")
                .examples("json")
                .get(0)
                .strip();
        createTopic(1);

        application(KEYS + "type=" + Payment.class.getName()).run(context -> {
            orders(context).push(PAYMENT);
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(PAYMENT);
        });

        assertThat(documented)
                .isEqualTo("{\"id\":7,\"note\":\"Grüße\",\"amount\":9.90,\"at\":\"2027-01-02T03:04:05Z\"}");
        assertThat(read(topic)).singleElement().satisfies(record -> {
            assertThat(text(record.value())).isEqualTo(documented);
            assertThat(record.key()).isNull();
            assertThat(record.headers()).isEmpty();
        });
    }

    @Test
    void whatTheOldestBootWritesCanBeRead() throws Exception {
        createTopic(1);
        write(List.of(record("{\"id\":7,\"note\":\"Grüße\",\"amount\":9.90,\"at\":1798859045.000000000}")));

        application(KEYS + "type=" + Payment.class.getName())
                .run(context -> assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(PAYMENT));
    }

    @Test
    void aFinalListArrivesWholeAndAnElementAndItsKeyAreAsAtThePush() throws Exception {
        // Until the broker has made the topic, the sender is held up by the first element.
        application(KEYS + "type=" + Basket.class.getName(), KEYS + "kafka.key=items[0]")
                .run(context -> {
                    Basket basket = new Basket();
                    basket.getItems().add("");
                    for (String item : List.of("tea", "rice", "salt")) {
                        basket.getItems().set(0, item);
                        orders(context).push(basket);
                    }
                    basket.getItems().clear();
                    assertThat(((Basket) orders(context).waitPop(PATIENCE)).getItems())
                            .hasSize(1);
                });

        assertThat(read(topic))
                .extracting(record -> text(record.key()) + " " + text(record.value()))
                .containsExactlyInAnyOrder(
                        "tea {\"items\":[\"tea\"]}", "rice {\"items\":[\"rice\"]}", "salt {\"items\":[\"salt\"]}");
    }

    @Test
    void anArrayMayBeReusedOnceItsPushHasReturned() {
        application(KEYS + "type=byte[]").run(context -> {
            byte[] buffer = new byte[1];
            for (buffer[0] = 'a'; buffer[0] <= 'c'; buffer[0]++) {
                orders(context).push(buffer);
            }
        });

        assertThat(values(topic)).containsExactlyInAnyOrder("a", "b", "c");
    }

    @Test
    void aMissingPrimitiveIsZero() throws Exception {
        createTopic(1);
        write(List.of(record(json(7))));

        application(KEYS + "type=" + V2.class.getName())
                .run(context -> assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new V2(7, 0)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "jacksonJsonMapper"})
    void aTimeKeepsItsOffsetAndItsZone(String mapper) throws Exception {
        createTopic(1);
        Meeting meeting = new Meeting(
                OffsetDateTime.parse("2027-03-01T00:30+02:00"),
                ZonedDateTime.parse("2027-03-01T00:30+01:00[Europe/Paris]"));

        application(KEYS + "type=" + Meeting.class.getName(), KEYS + "kafka.mapper=" + mapper)
                .run(context -> {
                    orders(context).push(meeting);
                    assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(meeting);
                });
    }

    @Test
    void typeArgumentsComeFromTheTypeOrTheListener() throws Exception {
        createTopic(1);
        String type = KEYS + "type=" + Wrapper.class.getName();

        application(type + "<" + Contexts.ORDER + ">").run(context -> {
            orders(context).push(new Wrapper<>(new Order(1)));
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Wrapper<>(new Order(1)));
        });
        application(type).withBean(Unwrapping.class).run(context -> {
            orders(context).push(new Wrapper<>(new Order(2)));
            awaitIdle(context);
            assertThat(context.getBean(Unwrapping.class).orders).containsExactly(new Order(2));
        });
    }

    @Test
    void theApplicationsMapperAppliesOnlyIfItIsNamed() throws Exception {
        createTopic(1);

        for (String mapper : List.of("kafka.mapper=", "kafka.mapper=jacksonJsonMapper", "mapper=jacksonJsonMapper")) {
            application("spring.jackson.property-naming-strategy=UPPER_CAMEL_CASE", KEYS + mapper)
                    .run(context -> {
                        orders(context).push(new Order(1));
                        assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(1));
                    });
        }

        assertThat(values(topic)).containsExactly(json(1), "{\"Id\":1}", "{\"Id\":1}");
    }

    @Test
    void aCodecWritesTheValueAndWhatItReadsAsNullIsADeadLetter() throws Exception {
        createTopic(1);
        write(List.of(record("")));

        application(KEYS + "codec=plainText")
                .withBean("plainText", Codec.class, () -> new Codec<Order>() {
                    @Override
                    public byte[] encode(Order order) {
                        return ("#" + order.id()).getBytes(UTF_8);
                    }

                    @Override
                    public Order decode(byte[] bytes) {
                        return bytes.length == 0
                                ? null
                                : new Order(Integer.parseInt(text(bytes).substring(1)));
                    }
                })
                .run(context -> {
                    orders(context).push(new Order(7));
                    assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(7));
                    eventually().until(() -> orders(context).kafkaStats().deadLettered() == 1);
                });

        assertThat(values(topic)).containsExactly("", "#7");
    }

    @Test
    void textAndBytesAreStoredAsTheyAre() throws Exception {
        createTopic(1);
        byte[] bytes = {0, -1, '"'};

        application(KEYS + "type=java.lang.String").run(context -> {
            orders(context).push("\"ü\n");
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo("\"ü\n");
        });
        application(KEYS + "type=byte[]").run(context -> {
            orders(context).push(bytes);
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(bytes);
        });

        assertThat(read(topic)).extracting(ConsumerRecord::value).containsExactly("\"ü\n".getBytes(UTF_8), bytes);
    }

    @Test
    void keysAreTextOrJson() throws Exception {
        createTopic(1);

        application(KEYS + "type=" + Keyed.class.getName(), KEYS + "kafka.key=key()")
                .run(context -> ids(0, Keyed.KEYS.size())
                        .forEach(index -> orders(context).push(new Keyed(index))));

        assertThat(read(topic))
                .extracting(record -> text(record.key()))
                .containsExactly("a", "12", "SMALL", "00000000-0000-0000-0000-000000000001", "b", json(3), "");
    }

    @Test
    void aClassThatAHeaderNamesIsIgnored() throws Exception {
        createTopic(1);
        ProducerRecord<byte[], byte[]> record = record("{\"id\":1,\"text\":\"a\"}");
        record.headers().add("__TypeId__", Contexts.AUDIT.getBytes(UTF_8));
        write(List.of(record));

        application("spring.kafka.consumer.properties.spring.json.trusted.packages=*")
                .run(context -> assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(1)));
    }

    @Test
    void unreadableRecordsGoToTheDeadLetterTopicAndBlockNothing(CapturedOutput output) throws Exception {
        createTopic(1);
        List<String> unreadable = Arrays.asList("secret", "{\"id\":\"secret\"}", "null", null, "", "[".repeat(100_000));
        write(Stream.of(Stream.of(json(1)), unreadable.stream(), Stream.of(json(2)))
                .flatMap(Function.identity())
                .map(this::record)
                .toList());

        listening(id -> {}).run(context -> {
            awaitIdle(context);
            assertThat(orders(context).kafkaStats().deadLettered()).isEqualTo(unreadable.size());
        });

        assertThat(seen).containsExactly(1, 2);
        assertThat(committed()).isEqualTo(8);
        assertThat(values(topic + "-dlt")).containsExactlyInAnyOrderElementsOf(unreadable);
        assertThat(output)
                .containsOnlyOnce("cannot read the record at offset 1")
                .doesNotContain("secret");
    }

    @Test
    void aDeadLetterIsTheOriginalRecordWithTheDocumentedHeaders() throws Exception {
        createTopic(1);
        ProducerRecord<byte[], byte[]> original =
                new ProducerRecord<>(topic, "k".getBytes(UTF_8), "{ \"id\": 1 }".getBytes(UTF_8));
        original.headers().add("own", "kept".getBytes(UTF_8));
        write(List.of(record(json(0)), original));

        listening(
                        id -> {
                            if (id == 1) {
                                throw new IOException("Cannot ship", new IllegalStateException("No stock"));
                            }
                        },
                        KEYS + "listener.retry.max-attempts=3",
                        KEYS + "listener.retry.backoff=1ms")
                .run(KafkaFixture::awaitIdle);

        ConsumerRecord<byte[], byte[]> dead = read(topic + "-dlt").get(0);
        Map<String, String> headers = Stream.of(dead.headers().toArray())
                .collect(Collectors.toMap(Header::key, header -> text(header.value())));
        assertThat(dead.key()).isEqualTo(original.key());
        assertThat(dead.value()).isEqualTo(original.value());
        assertThat(headers.remove("own")).isEqualTo("kept");
        assertThat(headers)
                .isEqualTo(Map.of(
                        "kafka_dlt-original-topic", topic,
                        "kafka_dlt-original-partition", "\0\0\0\0",
                        "kafka_dlt-original-offset", "\0\0\0\0\0\0\0\1",
                        "kafka_dlt-original-consumer-group", group,
                        "kafka_dlt-exception-fqcn", "java.io.IOException",
                        "kafka_dlt-exception-cause-fqcn", "java.lang.IllegalStateException",
                        "kafka_dlt-exception-message", "No stock",
                        "fastqueue_stage", "orders",
                        "fastqueue_attempts", "3"));
        assertThat(Manual.page("kafka.md").section("Record format").rows())
                .extracting(row -> row.get(0))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(headers.keySet().stream(), Stream.of("fastqueue_other_stage"))
                                .toList());
    }
}
