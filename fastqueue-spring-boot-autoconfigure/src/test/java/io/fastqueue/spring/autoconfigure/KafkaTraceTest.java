package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.micrometer.observation.ObservationHandler.FirstMatchingCompositeObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.micrometer.tracing.propagation.Propagator;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

@SuppressWarnings("try")
@Tag("long")
class KafkaTraceTest extends KafkaFixture {

    private final Tracing tracing = Tracing.newBuilder().supportsJoin(false).build();
    private final Tracer tracer =
            new BraveTracer(tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
    private final Span request = tracer.nextSpan().start();

    /** The trace and the user that each call ran with. */
    private final Queue<String> calls = new ConcurrentLinkedQueue<>();

    static class Plain {
        private final Runnable call;

        Plain(Runnable call) {
            this.call = call;
        }

        @KafkaListener(topics = "${fastqueue.queues.orders.kafka.topic}", groupId = "${spring.application.name}-plain")
        void on(String json) {
            call.run();
        }
    }

    @AfterEach
    void endTracing() {
        tracing.close();
    }

    private void noteCall() {
        Span span = tracer.currentSpan();
        calls.add((span == null ? null : span.context().traceId()) + " " + MDC.get("user"));
    }

    private ApplicationContextRunner traced(ApplicationContextRunner application) {
        Propagator propagator = new BravePropagator(tracing);
        ObservationRegistry observations = ObservationRegistry.create();
        observations
                .observationConfig()
                .observationHandler(new FirstMatchingCompositeObservationHandler(
                        new PropagatingSenderTracingObservationHandler<>(tracer, propagator),
                        new PropagatingReceiverTracingObservationHandler<>(tracer, propagator)));
        return application
                .withPropertyValues(
                        KEYS + "propagate-context=true",
                        "spring.kafka.template.observation-enabled=true",
                        "spring.kafka.listener.observation-enabled=true",
                        "spring.kafka.consumer.auto-offset-reset=earliest")
                .withBean(Tracer.class, () -> tracer)
                .withBean(Propagator.class, () -> propagator)
                .withBean(ObservationRegistry.class, () -> observations);
    }

    private void inRequest(Runnable work) {
        try (Tracer.SpanInScope scope = tracer.withSpan(request);
                MDC.MDCCloseable user = MDC.putCloseable("user", "Zoë")) {
            work.run();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theTraceAndTheMdcOfAPushReachTheHandlerAndNoOtherCall(boolean onDisk, @TempDir Path directory)
            throws Exception {
        createTopic(1);

        traced(listening(id -> noteCall(), KEYS + "disk.directory=" + (onDisk ? directory : "")))
                .run(context -> {
                    inRequest(() -> orders(context).push(new Order(1)));
                    orders(context).push(new Order(2));
                    eventually().until(() -> seen.size() == 2);
                });

        assertThat(calls).containsExactly(request.context().traceId() + " Zoë", "null null");
    }

    @Test
    void aPlainKafkaListenerJoinsTheTraceOfAPush() throws Exception {
        createTopic(1);

        traced(application())
                .withBean(Plain.class, () -> new Plain(this::noteCall))
                .run(context -> {
                    inRequest(() -> orders(context).push(new Order(1)));
                    eventually().until(() -> !calls.isEmpty());
                });

        assertThat(calls).containsExactly(request.context().traceId() + " null");
    }

    @Test
    @SuppressWarnings("unchecked")
    void aHandlerJoinsTheTraceOfAPlainKafkaTemplate() throws Exception {
        createTopic(1);

        traced(listening(id -> noteCall())).run(context -> {
            KafkaTemplate<String, String> template = context.getBean(KafkaTemplate.class);
            inRequest(() -> template.send(topic, json(1)).join());
            eventually().until(() -> !seen.isEmpty());
        });

        assertThat(calls).containsExactly(request.context().traceId() + " null");
    }

    @Test
    void headersThatAreNoTraceDoNotKeepARecordFromItsHandler() throws Exception {
        createTopic(1);
        ProducerRecord<byte[], byte[]> record = record(json(1));
        record.headers()
                .add("b3", new byte[] {-1, 0, -2})
                .add("X-B3-TraceId", null)
                .add("fastqueue.mdc.user", "first".getBytes(UTF_8))
                .add("fastqueue.mdc.user", "last".getBytes(UTF_8));
        write(List.of(record));

        traced(listening(id -> noteCall())).run(context -> eventually().until(() -> !seen.isEmpty()));

        assertThat(calls).singleElement().asString().endsWith(" last");
    }

    @Test
    void withoutPropagateContextARecordHasNoHeaders() throws Exception {
        createTopic(1);

        traced(application())
                .withPropertyValues(KEYS + "propagate-context=false")
                .run(context -> inRequest(() -> orders(context).push(new Order(1))));

        assertThat(read(topic).get(0).headers()).isEmpty();
    }
}
