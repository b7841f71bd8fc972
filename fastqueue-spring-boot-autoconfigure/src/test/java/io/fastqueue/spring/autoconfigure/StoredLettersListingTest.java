package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.worker.Handler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** The endpoint's pages of letters that were read back from Kafka or a disk. */
@SuppressWarnings("try")
@Tag("long")
class StoredLettersListingTest extends KafkaFixture {

    private static final String IO = IOException.class.getName();
    private static final String STATE = IllegalStateException.class.getName();
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String SHOWN = "management.endpoint.fastqueue.show-errors=always";
    private static final String TRACED = KEYS + "propagate-context=true";

    record Counted(String text) {
        static final AtomicInteger MADE = new AtomicInteger();

        Counted {
            MADE.incrementAndGet();
        }
    }

    private final AtomicBoolean down = new AtomicBoolean(true);
    private final Handler<Integer> database = id -> {
        if (down.get()) {
            if (id == 3) {
                throw new IllegalStateException("Not sent", new RuntimeException(new IOException("No route")));
            }
            throw id < 3 ? new IOException("No stock") : new IllegalStateException();
        }
    };

    @TempDir
    Path directory;

    private static Map<String, Object> page(ApplicationContext context, Object after, int limit) {
        return context.getBean(JmxOperations.class)
                .deadLetters("orders", after == null ? null : after.toString(), String.valueOf(limit))
                .getBody();
    }

    /** Follows {@code next} to the end. */
    private static List<Map<String, Object>> all(ApplicationContext context, int limit) {
        List<Map<String, Object>> letters = new ArrayList<>();
        Object after = null;
        do {
            Map<String, Object> page = page(context, after, limit);
            List<Map<String, Object>> some = JsonPath.read(page, "letters");
            assertThat(some).hasSizeBetween(1, limit);
            letters.addAll(some);
            after = page.get("next");
        } while (after != null);
        return letters;
    }

    private static Map<String, Object> act(ApplicationContext context, String action, String error) {
        return context.getBean(JmxOperations.class)
                .change("orders", null, null, null, action, null, error, null, null)
                .getBody();
    }

    @ParameterizedTest
    @ValueSource(strings = {"kafka", "disk"})
    void afterARestartLettersArePagedAndOneGroupIsReplayedAndOneDiscarded(String implementation) throws Exception {
        createTopic(1);
        ApplicationContextRunner application = implementation.equals("kafka")
                ? listening(database, SHOWN, TRACED)
                : Contexts.listening(
                        order -> {
                            database.handle(((Contexts.Order) order).id());
                            seen.add(((Contexts.Order) order).id());
                        },
                        SHOWN,
                        TRACED,
                        "management.endpoints.web.exposure.include=fastqueue",
                        KEYS + "implementation=disk",
                        KEYS + "type=" + Contexts.ORDER,
                        KEYS + "disk.directory=" + directory);
        application.run(context -> {
            try (MDC.MDCCloseable trace = MDC.putCloseable("traceId", TRACE)) {
                Contexts.push(
                        context,
                        "orders",
                        ids(0, 5).stream().map(Contexts.Order::new).toArray());
            }
            awaitIdle(context);
        });
        down.set(false);

        application.run(context -> {
            assertThat(page(context, null, 1))
                    .containsEntry("total", 5)
                    .containsEntry(
                            "errors", List.of(Map.of("error", IO, "count", 3), Map.of("error", STATE, "count", 2)));
            List<Map<String, Object>> letters = all(context, 2);
            assertThat(letters).extracting(letter -> letter.get("error")).containsExactly(IO, IO, IO, STATE, STATE);
            assertThat(letters.get(0))
                    .containsAllEntriesOf(
                            Map.of("stage", "orders", "attempts", 1, "message", "No stock", "traceId", TRACE));
            assertThat(letters.get(3))
                    .containsEntry("cause", IO)
                    .containsEntry(implementation.equals("kafka") ? "message" : "causeMessage", "No route");
            assertThat(letters.get(4)).doesNotContainKeys("message", "cause");

            assertThat(act(context, "discard", STATE)).containsEntry("discarded", 2);
            assertThat(act(context, "replay", IO)).containsEntry("replayed", 3);
            eventually().untilAsserted(() -> assertThat(seen).containsExactly(0, 1, 2));
            assertThat(page(context, null, 1)).containsEntry("total", 0).containsEntry("errors", List.of());
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void pagesCoverUnsendableElementsAndEveryPartitionAndDecodeNothing(boolean throughDisk) throws Exception {
        createTopic(1);
        createTopic(topic + "-dlt", 3, Map.of());
        List<ProducerRecord<byte[], byte[]>> foreign = new ArrayList<>();
        for (int partition : List.of(2, 2, 2, 0, 1, 1)) {
            foreign.add(new ProducerRecord<>(topic + "-dlt", partition, null, "{\"text\":\"secret\"}".getBytes(UTF_8)));
            foreign.get(foreign.size() - 1)
                    .headers()
                    .add("traceparent", ("00-" + TRACE + "-00f067aa0ba902b7-01").getBytes(UTF_8));
        }
        write(foreign);

        application(TRACED, KEYS + "type=" + Counted.class.getName())
                .withPropertyValues(throughDisk ? new String[] {KEYS + "disk.directory=" + directory} : new String[0])
                .run(context -> {
                    try (MDC.MDCCloseable trace = MDC.putCloseable("traceId", TRACE)) {
                        Counted tooLarge = new Counted("secret".repeat(400_000));
                        Contexts.push(context, "orders", tooLarge, tooLarge);
                    }
                    eventually().until(() -> orders(context).unsendable().size() == 2);
                    int made = Counted.MADE.get();

                    List<Map<String, Object>> letters = all(context, 3);
                    assertThat(all(context, 2)).isEqualTo(letters);

                    assertThat(letters)
                            .hasSize(8)
                            .allSatisfy(letter -> assertThat(letter).containsEntry("traceId", TRACE));
                    assertThat(letters)
                            .map(letter -> (Long) letter.get("id"))
                            .isSorted()
                            .doesNotHaveDuplicates();
                    assertThat(letters.toString()).doesNotContain("secret");
                    assertThat(Counted.MADE).hasValue(made);
                    assertThat(act(context, "discard", (String) letters.get(0).get("error")))
                            .containsEntry("discarded", 2);
                    assertThat(page(context, null, 1))
                            .containsEntry("errors", List.of(Map.of("error", "unknown", "count", 6)));
                });
    }
}
