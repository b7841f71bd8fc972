package io.fastqueue.spring.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.fastqueue.PushContext;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

@SuppressWarnings("try")
class MicrometerContextTest {

    private final ContextRegistry registry = new ContextRegistry();
    private final MicrometerContext capture = new MicrometerContext(registry);
    private final List<String> calls = new ArrayList<>();
    private String failingCall = "";

    @AfterEach
    void clearMdc() {
        MDC.clear();
    }

    @Test
    void accessorsGetTheCallsThatMicrometersOwnSnapshotMakes() throws Exception {
        ContextSnapshotFactory snapshots = ContextSnapshotFactory.builder()
                .contextRegistry(registry)
                .clearMissing(true)
                .build();
        List<String> expected = callsMadeBy(() -> {
            ContextSnapshot snapshot = snapshots.captureAll();
            return snapshot::setThreadLocals;
        });

        assertThat(callsMadeBy(capture)).isNotEmpty().isEqualTo(expected);
    }

    /** Covers a value at the push, on the worker, on both and on neither. */
    private List<String> callsMadeBy(Supplier<PushContext> capturing) throws Exception {
        calls.clear();
        Accessor pushOnly = register("a", "pushed");
        Accessor workerOnly = register("b", null);
        Accessor both = register("c", "pushed");
        register("d", null);
        PushContext context = capturing.get();
        pushOnly.value = null;
        workerOnly.value = "own";
        both.value = "own";
        context.enter().close();
        return List.copyOf(calls);
    }

    @Test
    void accessorsThatChangeWhileAnElementIsQueuedAreMatchedByKey() throws Exception {
        register("removed", "pushed");
        register("replaced", "pushed");
        PushContext context = capture.get();
        registry.removeThreadLocalAccessor("removed");
        Accessor replacement = register("replaced", null);
        Accessor added = register("added", "own");

        try (AutoCloseable entered = context.enter()) {
            assertThat(replacement.value).isEqualTo("pushed");
            assertThat(added.value).isNull();
        }

        assertThat(replacement.value).isNull();
        assertThat(added.value).isEqualTo("own");
        assertThat(calls).noneMatch(call -> call.startsWith("removed"));
    }

    @Test
    void aFailureToEnterUndoesWhatWasSet() {
        List.of("a", "b", "c").forEach(key -> register(key, null));
        MDC.put("user", "ada");
        PushContext context = capture.get();
        MDC.put("user", "worker");
        failingCall = "b clear";

        assertThatIllegalStateException().isThrownBy(context::enter).withMessage(failingCall);

        assertThat(calls).containsExactly("a clear", "b clear", "a restore");
        assertThat(MDC.get("user")).isEqualTo("worker");
    }

    @Test
    void aFailureToRestoreOneAccessorStillRestoresTheRest() {
        List.of("a", "b").forEach(key -> register(key, null));
        AutoCloseable entered = capture.get().enter();
        MDC.put("soil", "left by the handler");
        failingCall = "b restore";

        assertThatIllegalStateException().isThrownBy(entered::close).withMessage(failingCall);

        assertThat(calls).endsWith("b restore", "a restore");
        assertThat(MDC.getCopyOfContextMap()).isNullOrEmpty();
    }

    @Test
    void anEmptyMdcHidesTheWorkersOwnForTheCall() throws Exception {
        MDC.setContextMap(Map.of());
        PushContext context = capture.get();
        MDC.put("user", "worker");

        try (AutoCloseable entered = context.enter()) {
            assertThat(MDC.getCopyOfContextMap()).isNullOrEmpty();
            MDC.put("soil", "left by the handler");
        }

        assertThat(MDC.getCopyOfContextMap()).isEqualTo(Map.of("user", "worker"));
    }

    @Test
    void anObservationThatAHandlerLeavesOpenIsGoneAfterTheCall() throws Exception {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(context -> true);

        try (AutoCloseable entered = new MicrometerContext().get().enter()) {
            Observation.Scope unused = Observation.start("left", observations).openScope();
            assertThat(observations.getCurrentObservation()).isNotNull();
        }

        assertThat(observations.getCurrentObservation()).isNull();
    }

    private Accessor register(String key, @Nullable String value) {
        Accessor accessor = new Accessor(key);
        accessor.value = value;
        registry.registerThreadLocalAccessor(accessor);
        return accessor;
    }

    /** Records each change. The tests use one thread, so a field stands for the thread-local. */
    private final class Accessor implements ThreadLocalAccessor<String> {

        private final String key;
        private @Nullable String value;

        Accessor(String key) {
            this.key = key;
        }

        @Override
        public Object key() {
            return key;
        }

        @Override
        public @Nullable String getValue() {
            return value;
        }

        @Override
        public void setValue(String next) {
            change("set " + next, next);
        }

        @Override
        public void setValue() {
            change("clear", null);
        }

        @Override
        public void restore(String previous) {
            change("restore " + previous, previous);
        }

        @Override
        public void restore() {
            change("restore", null);
        }

        private void change(String action, @Nullable String next) {
            String call = key + " " + action;
            calls.add(call);
            if (call.equals(failingCall)) {
                throw new IllegalStateException(call);
            }
            value = next;
        }
    }
}
