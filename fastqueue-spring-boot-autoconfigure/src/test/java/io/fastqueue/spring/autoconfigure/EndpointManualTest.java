package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.Configuration;
import com.jayway.jsonpath.JsonPath;
import com.jayway.jsonpath.Option;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.MDC;

class EndpointManualTest {

    @TempDir
    Path queues;

    private static Object example(String section, int index) throws IOException {
        return JsonPath.parse(Manual.page("endpoint.md")
                        .section(section)
                        .examples("json")
                        .get(index))
                .json();
    }

    @Test
    void theExamplesOfAPipelineAndTheDurableQueuesHaveTheEndpointsFields() {
        ManualApplication.runner(queues).run(context -> {
            deliver(context, "lines", "line");
            FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);

            assertThat(paths(endpoint.one("logs"))).isEqualTo(paths(example("A pipeline", 0)));
            assertThat(paths(endpoint.one("hooks"))).containsAll(paths(example("A queue", 1)));
            assertThat(paths(endpoint.one("mails"))).containsAll(paths(example("A queue", 2)));
        });
    }

    @Test
    @SuppressWarnings("try")
    void theExamplesOfABlockedQueueAndItsDeadLettersHaveTheEndpointsFields() {
        Contexts.listening(
                        element -> {
                            throw new IOException("No stock");
                        },
                        "fastqueue.queues.orders.propagate-context=true",
                        "fastqueue.queues.orders.listener.max-dead-letters=2",
                        "management.endpoint.fastqueue.show-errors=always",
                        "management.endpoints.web.exposure.include=fastqueue")
                .run(context -> {
                    try (MDC.MDCCloseable trace = MDC.putCloseable("traceId", "4bf92f3577b34da6")) {
                        deliver(context, "orders", "one", "two");
                    }
                    JmxOperations endpoint = context.getBean(JmxOperations.class);

                    assertThat(paths(endpoint.one("orders"))).isEqualTo(paths(example("A queue", 0)));
                    assertThat(paths(endpoint.deadLetters("orders", null, "1").getBody()))
                            .isEqualTo(paths(example("Dead letters", 0)));
                });
    }

    @Test
    void theExampleOfTheKeysHasTheEndpointsFields() {
        Contexts.listening(
                        element -> {
                            throw new IOException();
                        },
                        "fastqueue.queues.orders.key=#this",
                        "fastqueue.queues.orders.listener.retry.max-attempts=2",
                        "fastqueue.queues.orders.listener.retry.backoff=1h",
                        "fastqueue.queues.orders.listener.retry.max-backoff=1h",
                        "fastqueue.shutdown-timeout=0",
                        "management.endpoint.fastqueue.show-keys=always",
                        "management.endpoints.web.exposure.include=fastqueue")
                .run(context -> {
                    Contexts.push(context, "orders", "acme");
                    JmxOperations endpoint = context.getBean(JmxOperations.class);
                    String example = Manual.page("endpoint.md")
                            .section("Keys")
                            .examples("json")
                            .get(0);

                    await().untilAsserted(() -> assertThat(
                                    paths(endpoint.keys("orders", null).getBody()))
                            .isEqualTo(paths(JsonPath.parse(example).json())));
                    assertThat(example).contains("#" + KeyBacklog.hashOf("acme"));
                });
    }

    @Test
    void theMetadataDescribesTheEndpointsOwnKeys() throws IOException {
        List<Map<String, Object>> keys = JsonPath.read(
                new File("target/classes/META-INF/spring-configuration-metadata.json"),
                "$.properties[?(@.name =~ /management.endpoint.fastqueue.(roles|show-errors)/)]");

        assertThat(keys).extracting(key -> key.get("defaultValue")).containsExactly(null, "never");
        assertThat(keys)
                .allSatisfy(key -> assertThat((String) key.get("description")).endsWith("."));
    }

    /** An example shows one item of each list. */
    private static List<String> paths(Object json) {
        List<String> paths = JsonPath.using(
                        Configuration.builder().options(Option.AS_PATH_LIST).build())
                .parse(json)
                .read("$..*");
        return paths.stream()
                .map(path -> path.replaceAll("\\[\\d+]", "[]"))
                .distinct()
                .toList();
    }
}
