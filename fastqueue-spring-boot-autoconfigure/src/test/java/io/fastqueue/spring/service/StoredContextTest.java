package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.propagation.Propagator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The context of a push reaches its handler after a restart. */
@SuppressWarnings("try")
class StoredContextTest extends CopiesFixture {

    static class Observer extends Recorder {
        private final Supplier<Object> observation;

        Observer(Supplier<Object> observation) {
            this.observation = observation;
        }

        @QueueListener("mail")
        void take(String text) {
            seen().add(text + " " + observation.get());
        }
    }

    private ApplicationContextRunner propagating(boolean on) {
        return diskOf(String.class).withPropertyValues("fastqueue.queues.mail.propagate-context=" + on);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theMdcTravelsIfAskedForAndNeedsNoMicrometer(boolean on) {
        ApplicationContextRunner runner = propagating(on)
                .withClassLoader(new FilteredClassLoader("io.micrometer.tracing", "io.micrometer.context"));
        runner.run(context -> {
            try (MDC.MDCCloseable user = MDC.putCloseable("user", "Zoë")) {
                mail(context).push("first");
            }
            mail(context).push("second");
        });

        runner.withBean(Observer.class, () -> new Observer(() -> MDC.get("user")))
                .run(context ->
                        assertThat(handled(context)).containsExactly(on ? "first Zoë" : "first null", "second null"));
    }

    @Test
    void theHandlerRunsInAChildOfThePushsSpan() {
        List<MutableSpan> finished = new CopyOnWriteArrayList<>();
        SpanHandler handler = new SpanHandler() {
            @Override
            public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                return finished.add(span);
            }
        };
        try (Tracing tracing =
                Tracing.newBuilder().supportsJoin(false).addSpanHandler(handler).build()) {
            Tracer tracer =
                    new BraveTracer(tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
            ApplicationContextRunner runner = propagating(true)
                    .withBean(Tracer.class, () -> tracer)
                    .withBean(Propagator.class, () -> new BravePropagator(tracing));
            Span push = tracer.nextSpan().start();
            runner.run(context -> {
                try (Tracer.SpanInScope scope = tracer.withSpan(push)) {
                    mail(context).push("traced");
                }
                mail(context).push("untraced");
            });

            Supplier<Object> traceId = () -> tracer.currentSpan() == null
                    ? null
                    : tracer.currentSpan().context().traceId();
            runner.withBean(Observer.class, () -> new Observer(traceId))
                    .run(context -> assertThat(handled(context))
                            .containsExactly("traced " + push.context().traceId(), "untraced null"));

            assertThat(finished).singleElement().satisfies(span -> {
                assertThat(span.name()).isEqualTo("mail process");
                assertThat(span.parentId()).isEqualTo(push.context().spanId());
            });
        }
    }
}
