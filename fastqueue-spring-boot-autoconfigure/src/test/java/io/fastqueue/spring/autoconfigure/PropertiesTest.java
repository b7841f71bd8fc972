package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static io.fastqueue.spring.autoconfigure.Contexts.variables;
import static io.fastqueue.spring.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.ByteSized;
import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.Implementation;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.internal.properties.ListenerProperties;
import io.fastqueue.spring.internal.properties.PropertyKeys;
import io.fastqueue.spring.internal.properties.QueueProperties;
import io.fastqueue.spring.internal.properties.RetryProperties;
import io.fastqueue.worker.DeadLetterOverflow;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.PropertySource;

@ExtendWith(OutputCaptureExtension.class)
class PropertiesTest {

    @Test
    void noPropertiesMeanNoQueues() {
        runner().run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(IQueue.class));
    }

    @Test
    void anEntryWithoutKeysHasTheBuildersDefaults() {
        Contexts.ordersWith("").run(context -> {
            assertThat(queue(context, "orders")).isInstanceOf(CQueue.class);
            assertThat(queue(context, "orders").name()).isEqualTo("orders");
            assertThat(stats(context, "orders"))
                    .isEqualTo(QueueBuilder.named("orders").build().stats());
        });
    }

    @Test
    void emptyBracesAreAnEntryWhereBootKeepsThem() {
        runner().withInitializer(yaml("fastqueue.queues.orders: {}"))
                .run(context -> assertThat(context.containsBean("orders"))
                        .isEqualTo(!SpringBootVersion.getVersion().startsWith("3.")));
    }

    @Test
    void aQueuesOwnValueWinsOverTheDefaultsKeyByKey() {
        runner("fastqueue.defaults.capacity=9000").withInitializer(yaml("""
                fastqueue:
                  defaults: { implementation: stdqueue, rate: 0.5, burst: 7, max-bytes: 1KB, overflow: block }
                  queues:
                    plain:
                    own: { capacity: 10000, rate: 0, overflow: drop-oldest, max-bytes: "" }
                """)).run(context -> {
            assertThat(stats(context, "plain"))
                    .isEqualTo(QueueBuilder.named("plain")
                            .implementation(Implementation.STDQUEUE)
                            .capacity(9000)
                            .rate(0.5)
                            .burst(7)
                            .maxBytes(1024)
                            .overflow(Overflow.BLOCK)
                            .build()
                            .stats());
            assertThat(stats(context, "own"))
                    .isEqualTo(QueueBuilder.named("own")
                            .implementation(Implementation.STDQUEUE)
                            .capacity(10_000)
                            .overflow(Overflow.DROP_OLDEST)
                            .build()
                            .stats());
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "maxBytes: 32MB",
                "max-bytes: 32MB",
                "max_bytes: 32MB",
                "max-bytes: 32 MB",
                "max-bytes: 32mb",
                "max-bytes: 33554432",
                "max-bytes: ${limit:32mb}"
            })
    void readsASizeHoweverItIsTyped(String line) {
        Contexts.ordersWith(line)
                .run(context -> assertThat(queue(context, "orders").maxBytes()).isEqualTo(32 << 20));
    }

    @ParameterizedTest
    @CsvSource({"CQueue, cqueue", "cqueue, cqueue", "CQUEUE, cqueue", "StdQueue, stdqueue", "std-queue, stdqueue"})
    void readsAnImplementationHoweverItIsTyped(String typed, String expected) {
        Contexts.ordersWith("implementation: " + typed)
                .run(context ->
                        assertThat(stats(context, "orders").implementation()).isEqualTo(expected));
    }

    @ParameterizedTest
    @CsvSource({"\"8192\", 8192", "8192, 8192", "65_536, 65536", "131_072, 131072", "${slots}, 9000"})
    void readsACapacityHoweverItIsTyped(String typed, int expected) {
        Contexts.ordersWith("capacity: " + typed)
                .withPropertyValues("slots=9000")
                .run(context -> assertThat(queue(context, "orders").capacity()).isEqualTo(expected));
    }

    @Test
    void propertiesFilesAndProfilesAddUp(@TempDir Path config) throws IOException {
        Files.writeString(
                config.resolve("application.properties"),
                "fastqueue.queues.audit-events.capacity=9000 \nfastqueue.queues.audit-events.rate=5\n");
        Files.writeString(config.resolve("application-prod.yml"), "fastqueue.queues.auditEvents.rate: 50");
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(FastqueueAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .profiles("prod")
                .run("--spring.config.location=" + config.toUri())) {
            assertThat(context.getBeanNamesForType(IQueue.class)).containsExactly("audit-events");
            assertThat(stats(context, "audit-events").capacity()).isEqualTo(9000);
            assertThat(stats(context, "audit-events").rate()).isEqualTo(50);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "AUDITEVENTS_MAXBYTES",
                "AUDITEVENTS_MAX_BYTES",
                "AUDIT_EVENTS_MAXBYTES",
                "AUDIT_EVENTS_MAX_BYTES"
            })
    void aVariableOverridesAQueueInsteadOfAddingOne(String suffix, CapturedOutput output) {
        runner().withInitializer(yaml("fastqueue.queues.audit-events: { capacity: 9000, max-bytes: 1KB }"))
                .withInitializer(variables(Map.of("FASTQUEUE_QUEUES_" + suffix, "2kb")))
                .run(context -> {
                    assertThat(context.getBeanNamesForType(IQueue.class)).containsExactly("audit-events");
                    assertThat(queue(context, "audit-events").maxBytes()).isEqualTo(2048);
                    assertThat(queue(context, "audit-events").capacity()).isEqualTo(9000);
                    assertThat(output).doesNotContain("Ignoring");
                });
    }

    @Test
    void variablesAloneDeclareQueuesAndDefaults() {
        runner().withInitializer(variables(Map.of(
                        "FASTQUEUE_QUEUES_ORDERS_MAX_BYTES",
                        "1KB",
                        "FASTQUEUE_QUEUES_MAIL",
                        "",
                        "FASTQUEUE_DEFAULTS_CAPACITY",
                        "9000")))
                .run(context -> {
                    assertThat(context.getBeanNamesForType(IQueue.class)).containsExactlyInAnyOrder("orders", "mail");
                    assertThat(queue(context, "orders").maxBytes()).isEqualTo(1024);
                    assertThat(queue(context, "mail").capacity()).isEqualTo(9000);
                });
    }

    @Test
    void unknownVariablesNeitherStopStartUpNorAddQueues(CapturedOutput output) {
        Contexts.ordersWith("")
                .withInitializer(variables(Map.of(
                        "FASTQUEUE",
                        "1",
                        "FASTQUEUE_PORT",
                        "tcp://service:80",
                        "FASTQUEUE_SERVICE_HOST",
                        "service",
                        "FASTQUEUE_QUEUES_PORT",
                        "tcp://service:80",
                        "FASTQUEUE_QUEUES_SERVICE_HOST",
                        "service",
                        "FASTQUEUE_QUEUES_ORDERS_CAPCITY",
                        "9000")))
                .run(context -> {
                    assertThat(context.getBeanNamesForType(IQueue.class)).containsExactly("orders");
                    assertThat(output)
                            .contains("FASTQUEUE_QUEUES_ORDERS_CAPCITY")
                            .doesNotContain("FASTQUEUE_PORT");
                });
    }

    @Test
    void aNameInBracketsKeepsItsDots() {
        runner("fastqueue.queues[orders.eu].capacity=9000")
                .withInitializer(variables(Map.of("FASTQUEUE_QUEUES_ORDERS_EU_RATE", "5")))
                .run(context -> {
                    assertThat(context.getBeanNamesForType(IQueue.class)).containsExactly("orders.eu");
                    assertThat(stats(context, "ordersEu").capacity()).isEqualTo(9000);
                    assertThat(stats(context, "ordersEu").rate()).isEqualTo(5);
                });
    }

    @Test
    void aSourceThatCannotListItsPropertiesStillOverridesKeys() {
        PropertySource<Object> unlisted = new PropertySource<>("unlisted") {
            @Override
            public Object getProperty(String name) {
                return name.equals("fastqueue.queues.orders.capacity") ? "10000" : null;
            }
        };
        Contexts.ordersWith("capacity: 9000")
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addFirst(unlisted))
                .run(context -> assertThat(queue(context, "orders").capacity()).isEqualTo(10_000));
    }

    @Test
    void builtInTypesNeedNoSizer() {
        Contexts.ordersWith("max-bytes: 1KB").run(context -> {
            ByteSized sized = () -> 100;
            queue(context, "orders").tryPushBulk(List.of("é", new byte[10], ByteBuffer.allocate(20), sized));
            assertThat(queue(context, "orders").bytesUsed()).isEqualTo(132);
        });
    }

    @Test
    void aSizerBeanMeasuresTheElements() {
        runner(
                        "fastqueue.queues.orders.max-bytes=1KB",
                        "fastqueue.queues.orders.sizer=orderSizer",
                        "fastqueue.queues.orders.type=" + Contexts.ORDER)
                .withUserConfiguration(OrderSizer.class)
                .run(context -> {
                    queue(context, "orders").push(new Contexts.Order(42));
                    assertThat(queue(context, "orders").bytesUsed()).isEqualTo(42);
                });
    }

    @Test
    void pushingWhatCannotBeSizedNamesTheSizerPropertyButNotTheElement() {
        Contexts.ordersWith("max-bytes: 1KB").run(context -> {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> queue(context, "orders").push(new Contexts.Audit("secret")))
                    .withMessageContainingAll("fastqueue.queues.orders.sizer", Contexts.AUDIT)
                    .withMessageNotContaining("secret");
            assertThat(queue(context, "orders").isEmpty()).isTrue();
        });
    }

    @Test
    void nestedKeysAreInheritedOneByOneFromEverySource() {
        runner("fastqueue.defaults.listener.retry.max-attempts=3", "fastqueue.queues.orders.listener=")
                .withInitializer(yaml("fastqueue.queues.orders.listener.batchSize: 7"))
                .withInitializer(variables(Map.of("FASTQUEUE_QUEUES_ORDERS_LISTENER_RETRY_MAX_BACKOFF", "2s")))
                .run(context -> assertThat(context.getBean(DeclaredQueues.class)
                                .settingsOf("orders")
                                .properties()
                                .listener())
                        .isEqualTo(new ListenerProperties(
                                true,
                                1,
                                7,
                                Duration.ZERO,
                                null,
                                0,
                                0,
                                Duration.ZERO,
                                new RetryProperties(3, Duration.ofMillis(100), Duration.ofSeconds(2), null),
                                10_000,
                                DeadLetterOverflow.BLOCK,
                                null,
                                null)));
    }

    @ParameterizedTest
    @CsvSource({"'', 20000", "30, 30000", "500ms, 500"})
    void theShutdownTimeoutIsInSecondsUnlessItHasAUnit(String value, long millis) {
        runner().withInitializer(variables(Map.of("FASTQUEUE_SHUTDOWN_TIMEOUT", value)))
                .run(context -> assertThat(context.getBean(DeclaredQueues.class).shutdownTimeout())
                        .hasMillis(millis));
    }

    @Test
    void everyKeyIsDescribedForIdesAndInTheManual() throws IOException {
        String metadata = Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
        List<String> keys = PropertyKeys.leaves(QueueProperties.class).toList();
        List<String> described = JsonPath.read(metadata, "$.properties[?(@.description)].name");
        assertThat(keys).contains("max-bytes");
        assertThat(described)
                .contains("fastqueue.queues", "fastqueue.shutdown-timeout")
                .containsAll(
                        keys.stream().map(key -> "fastqueue.defaults." + key).toList());
        assertThat(Files.readString(Path.of("../docs/configuration.md")))
                .contains(keys.stream().map(key -> "| `" + key + "` |").toList());
    }

    @Configuration(proxyBeanMethods = false)
    static class OrderSizer {
        @Bean
        ToLongFunction<Contexts.Order> orderSizer() {
            return Contexts.Order::id;
        }
    }
}
