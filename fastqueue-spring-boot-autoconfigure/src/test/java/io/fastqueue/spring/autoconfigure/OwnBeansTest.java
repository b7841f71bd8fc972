package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.ShutdownTest.Saver;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.worker.Listener;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;

/** Queues and listeners that the application builds itself. */
class OwnBeansTest {

    private final List<Object> seen = new CopyOnWriteArrayList<>();
    private final Map<String, List<String>> saved = new ConcurrentHashMap<>();

    private ApplicationContextRunner watched(String... properties) {
        return runner(properties)
                .withPropertyValues("management.endpoints.web.exposure.include=fastqueue")
                .withBean(Saver.class, () -> new Saver(saved));
    }

    private Listener<Object> listener(IQueue<Object> queue) {
        return Listener.on(queue).handle(element -> {
            if (element.equals("bad")) {
                throw new IOException();
            }
            seen.add(element);
        });
    }

    private ApplicationContextRunner withListener(ApplicationContextRunner runner, String initMethod) {
        return runner.withInitializer(context -> ((GenericApplicationContext) context)
                .registerBean(
                        "own",
                        Listener.class,
                        () -> listener(queue(context, "orders")),
                        definition -> definition.setInitMethodName(initMethod.isEmpty() ? null : initMethod)));
    }

    @Test
    void aBeanThatReplacesAQueueInCamelCaseGoesByTheDeclaredName() {
        watched("fastqueue.queues.audit-events=")
                .withBean("auditEvents", IQueue.class, () -> new CQueue<>(8192))
                .run(context -> {
                    push(context, "auditEvents", 1);
                    FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);
                    assertThat(JsonPath.<Map<String, Object>>read(endpoint.all(), "queues"))
                            .containsOnlyKeys("audit-events");
                    assertThat(endpoint.one("audit-events")).containsEntry("size", 1);
                    assertThat(endpoint.one("auditEvents")).isNull();

                    MeterRegistry registry = new SimpleMeterRegistry();
                    context.getBean(QueueMetrics.class).bindTo(registry);
                    assertThat(registry.get("fastqueue.size")
                                    .tag("name", "audit-events")
                                    .gauge()
                                    .value())
                            .isOne();
                });
        assertThat(saved).isEqualTo(Map.of("audit-events", List.of("1 BACKLOG")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"start", ""})
    void aListenerBeanIsRunShownDrainedAndHandedOver(String initMethod) {
        withListener(watched("fastqueue.queues.orders.rate=20", "fastqueue.queues.orders.burst=1"), initMethod)
                .run(context -> {
                    deliver(context, "orders", "bad");
                    assertThat(listeners(context).of("orders")).isSameAs(context.getBean("own"));
                    Object shown = context.getBean(FastqueueEndpoint.class).one("orders");
                    assertThat(JsonPath.<Integer>read(shown, "listener.deadLetters"))
                            .isOne();
                    push(context, "orders", 1, 2, 3);
                });
        assertThat(seen).containsExactly(1, 2, 3);
        assertThat(saved).isEqualTo(Map.of("orders", List.of("bad DEAD_LETTER")));
    }

    @Test
    void listenersOfQueuesThatAreNoBeansGoByTheirOwnNamesAndAMockIsLeftOut() {
        Listener<?> mock = Mockito.mock(Listener.class);
        watched()
                .withBean("first", Listener.class, () -> listener(new CQueue<>(8192)))
                .withBean("second", Listener.class, () -> listener(new CQueue<>(8192)))
                .withBean("mock", Listener.class, () -> mock)
                .run(context -> assertThat(listeners(context).all()).containsOnlyKeys("first", "second"));
    }

    @Test
    void aListenerBeanHasItsQueueToItself() {
        assertThat(failure(withListener(listening(seen::add), "")))
                .contains("'orders' already has a listener", "bean 'own'");
        assertThat(failure(PipelineTest.piping(
                        withListener(runner(), ""),
                        "bean",
                        queue -> Pipeline.from("p", queue).sink("s", seen::add))))
                .contains("'orders' has both a listener and a pipeline");
    }
}
