package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.Refusal;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Leftover;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.PayloadApplicationEvent;

/** The properties, the endpoint and the troubles of delayed pushes and keys. The core's contract suite has their rules. */
@ExtendWith(OutputCaptureExtension.class)
class KeysTest {
    private static final String KEYS = "fastqueue.queues.hooks.";
    private static final String DEAD = "<b>dead</b>\n";
    private static final String DEAD_ID = "#" + KeyBacklog.hashOf(DEAD);
    private static final Duration HOUR = Duration.ofHours(1);

    record Hook(String tenant, int id) {}

    static class Sender {
        final List<Hook> sent = new CopyOnWriteArrayList<>();

        void send(Hook hook) throws IOException {
            if (hook.tenant().equals(DEAD)) {
                throw new IOException();
            }
            sent.add(hook);
        }
    }

    static class WithKey extends Sender {
        @Override
        @QueueListener(value = "hooks", key = "tenant")
        void send(Hook hook) throws IOException {
            super.send(hook);
        }
    }

    static class WithoutKey extends Sender {
        @Override
        @QueueListener("hooks")
        void send(Hook hook) throws IOException {
            super.send(hook);
        }
    }

    @TempDir
    Path directory;

    private ApplicationContextRunner sending(Class<? extends Sender> sender, String... properties) {
        return runner(
                        KEYS + "listener.retry.max-attempts=2",
                        KEYS + "listener.retry.backoff=1h",
                        KEYS + "listener.retry.max-backoff=1h",
                        "fastqueue.defaults.disk.directory=" + directory,
                        "fastqueue.shutdown-timeout=0",
                        "management.endpoints.web.exposure.include=fastqueue")
                .withPropertyValues(properties)
                .withBean(sender);
    }

    /** Has three hooks of the dead tenant wait, and one of another pass them. */
    private static void pushBehindTheDeadTenant(ApplicationContext context) {
        push(context, "hooks", new Hook(DEAD, 1), new Hook(DEAD, 2), new Hook("other", 3));
        assertThat(queue(context, "hooks").pushAfter(new Hook(DEAD, 4), HOUR)).isTrue();
        await().atMost(LONG).until(() -> context.getBean(Sender.class).sent.size() == 1);
    }

    private static WebEndpointResponse<Map<String, Object>> post(
            ApplicationContext context, String action, String key) {
        return context.getBean(JmxOperations.class).change("hooks", null, null, null, action, null, null, null, key);
    }

    private static Object keys(ApplicationContext context) {
        return context.getBean(JmxOperations.class).keys("hooks", null).getBody();
    }

    @ParameterizedTest
    @CsvSource({"cqueue, true", "cqueue, false", "disk, true", "disk, false"})
    void theKeyOfTheQueueOrOfItsListenerServesBoth(String implementation, boolean onTheQueue) {
        sending(
                        onTheQueue ? WithoutKey.class : WithKey.class,
                        KEYS + "implementation=" + implementation,
                        KEYS + "key=" + (onTheQueue ? "tenant" : ""),
                        KEYS + "max-per-key=3")
                .run(context -> {
                    pushBehindTheDeadTenant(context);

                    assertThat(queue(context, "hooks").push(new Hook(DEAD, 5))).isFalse();
                    assertThat(stats(context, "hooks").rejected(Refusal.KEY)).isEqualTo(1);
                    assertThat(listeners(context).of("hooks").discardKey(DEAD)).isEqualTo(3);
                    assertThat(queue(context, "hooks").pushAfter(new Hook(DEAD, 5), HOUR))
                            .isTrue();
                });
    }

    @Test
    void aKeyShowsOnlyAsAHashByWhichItCanBeDiscarded(CapturedOutput output) {
        sending(WithKey.class, KEYS + "max-per-key=3").run(context -> {
            pushBehindTheDeadTenant(context);
            queue(context, "hooks").push(new Hook(DEAD, 5));

            assertThat(JsonPath.<Map<String, Object>>read(keys(context), "$.keys[0]"))
                    .contains(
                            entry("id", DEAD_ID),
                            entry("count", 3),
                            entry("attempts", 1),
                            entry("lastError", "java.io.IOException"))
                    .doesNotContainKey("key");
            await().atMost(LONG)
                    .untilAsserted(() -> assertThat(context.getBean(FastqueueEndpoint.class)
                                    .one("hooks")
                                    .get("troubles"))
                            .asString()
                            .contains("The key " + DEAD_ID + " has 2 element(s) waiting", "max-per-key")
                            .doesNotContain("dead<"));
            assertThat(post(context, "discard-key", DEAD_ID).getBody())
                    .contains(entry("discarded", 3), entry("size", 0));
        });

        assertThat(output.getOut()).contains("action=discard-key").doesNotContain("dead<");
    }

    @Test
    void showKeysShowsItsTextByWhichItCanBeDiscardedToo(CapturedOutput output) {
        sending(WithKey.class, "management.endpoint.fastqueue.show-keys=always").run(context -> {
            pushBehindTheDeadTenant(context);

            assertThat(JsonPath.<String>read(keys(context), "$.keys[0].key")).isEqualTo(DEAD);
            assertThat(post(context, "discard-key", "nobody").getBody()).containsEntry("discarded", 0);
            assertThat(post(context, "discard-key", null).getStatus()).isEqualTo(400);
            assertThat(post(context, "replay", DEAD).getStatus()).isEqualTo(400);
            assertThat(post(context, "discard-key", DEAD).getBody()).containsEntry("discarded", 3);
        });

        assertThat(output.getOut()).doesNotContain("dead<");
    }

    @Test
    void aQueueWithoutAKeyHasNoneToListAndIgnoresTheDefaultsForKeys() {
        sending(WithoutKey.class, "fastqueue.defaults.max-per-key=1", "fastqueue.defaults.listener.coalesce=1h")
                .run(context -> {
                    deliver(context, "hooks", new Hook("a", 1), new Hook("a", 2));

                    assertThat(context.getBean(Sender.class).sent).hasSize(2);
                    assertThat(keys(context)).asString().contains("no listener or pipeline with a key");
                });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-per-key=5        | max-per-key needs a key  | Set fastqueue.queues.hooks.key
            max-per-key=-1       | max-per-key              | a whole number
            listener.coalesce=1s | coalesce needs a key     | Give its @QueueListener a key
            key=colour           | no public property 'colour' | SpEL expression
            """)
    void aMistakeStopsTheStartWithItsRemedy(String property, String problem, String remedy) {
        assertThat(failure(sending(WithoutKey.class, KEYS + property))).contains(problem, remedy);
    }

    @Test
    void theMetersCountWhatIsDelayedAndCoalescedAndAShutdownHandsOverTheDueTime() {
        MeterRegistry meters = new SimpleMeterRegistry();
        List<Leftover<?>> left = new CopyOnWriteArrayList<>();
        List<Hook> sent = new ArrayList<>();
        sending(WithKey.class, KEYS + "listener.coalesce=1h", "fastqueue.shutdown-timeout=1m")
                .withInitializer(context -> context.addApplicationListener(event -> {
                    if (event instanceof PayloadApplicationEvent<?> payload
                            && payload.getPayload() instanceof LeftoverEvent leftovers) {
                        left.addAll(leftovers.leftovers());
                    }
                }))
                .run(context -> {
                    context.getBean(QueueMetrics.class).bindTo(meters);
                    push(context, "hooks", new Hook("a", 1), new Hook("a", 2));
                    queue(context, "hooks").pushAfter(new Hook("a", 3), HOUR);
                    Sender sender = context.getBean(Sender.class);

                    await().atMost(LONG)
                            .until(() -> meters.get("fastqueue.listener.coalesced")
                                                    .functionCounter()
                                                    .count()
                                            == 1
                                    && meters.get("fastqueue.delayed").gauge().value() == 1);
                    context.close();
                    sent.addAll(sender.sent);
                });

        assertThat(sent).containsExactly(new Hook("a", 2));
        assertThat(left).singleElement().satisfies(leftover -> {
            assertThat(leftover.element()).isEqualTo(new Hook("a", 3));
            assertThat(leftover.dueAt()).isAfter(Instant.now().plus(HOUR.dividedBy(2)));
        });
    }
}
