package io.fastqueue.spring.listener;

import io.fastqueue.PushContext;
import io.fastqueue.spring.internal.TraceIds;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Captures the MDC and all that Micrometer's {@link ContextRegistry} knows of, such as the current observation. This is
 * what {@code propagate-context} switches on; pass one to {@link io.fastqueue.QueueBuilder#context} for a queue of your
 * own. It needs {@code io.micrometer:context-propagation}.
 */
public final class MicrometerContext implements Supplier<PushContext> {

    /*
     * The registered accessors get the calls that a ContextSnapshot with clearMissing(true) would make, in its order.
     * The snapshot itself is not used because it builds a hash map at each capture and each entry, which was most of
     * the cost in the benchmark row listener-4. Short linked lists take the maps' place.
     *
     * The MDC is set first and restored last, because a tracer writes to it when its scope opens and closes.
     */
    private static final @Nullable ThreadLocalAccessor<Map<String, String>> MDC =
            ClassUtils.isPresent("org.slf4j.MDC", MicrometerContext.class.getClassLoader())
                    ? new Slf4jThreadLocalAccessor()
                    : null;

    /** A live view, which shows accessors that are registered later. */
    private final List<ThreadLocalAccessor<?>> accessors;

    /** Creates the capturing function. It leaves the global registry as it is, since other libraries read that too. */
    public MicrometerContext() {
        this(ContextRegistry.getInstance());
    }

    MicrometerContext(ContextRegistry registry) {
        this.accessors = registry.getThreadLocalAccessors();
    }

    /**
     * Returns the current thread's context.
     *
     * @return a snapshot that any thread may enter, any number of times
     */
    @Override
    public PushContext get() {
        Map<String, String> mdc = copyOfMdc();
        Value values = null;
        for (ThreadLocalAccessor<?> accessor : accessors) {
            Object value = accessor.getValue();
            if (value != null) {
                values = new Value(accessor.key(), value, values);
            }
        }
        return new Snapshot(accessors, mdc, values);
    }

    /** Returns null for an empty MDC, so that no map is queued with the element and copied again for the call. */
    private static @Nullable Map<String, String> copyOfMdc() {
        Map<String, String> copy = MDC == null ? null : MDC.getValue();
        return copy == null || copy.isEmpty() ? null : copy;
    }

    private static void setMdc(@Nullable Map<String, String> entries) {
        if (MDC == null) {
            return;
        }
        if (entries == null) {
            MDC.setValue();
        } else {
            MDC.setValue(entries);
        }
    }

    /** A captured value. It goes by key, since its accessor may be replaced while the element is queued. */
    private record Value(Object key, Object value, @Nullable Value next) {}

    /** What a thread had at a push. It never changes, so several workers may enter it, and each many times. */
    private record Snapshot(
            List<ThreadLocalAccessor<?>> accessors,
            @Nullable Map<String, String> mdc,
            @Nullable Value values) implements PushContext {

        @Override
        public @Nullable String traceId() {
            return mdc == null ? null : mdc.get(TraceIds.MDC_KEY);
        }

        @Override
        @SuppressWarnings({"unchecked", "try"})
        public AutoCloseable enter() {
            Map<String, String> previousMdc = copyOfMdc();
            if (mdc != null || previousMdc != null) {
                setMdc(mdc);
            }
            Scope scope = () -> setMdc(previousMdc);
            try {
                for (ThreadLocalAccessor<?> accessor : accessors) {
                    scope = set((ThreadLocalAccessor<Object>) accessor, scope);
                }
                return scope;
            } catch (Throwable failure) {
                try (Scope entered = scope) {
                    throw failure;
                }
            }
        }

        /** An accessor for which the push had no value is cleared, and later restored like any other. */
        private Scope set(ThreadLocalAccessor<Object> accessor, Scope outer) {
            Scope scope = restoring(accessor, accessor.getValue(), outer);
            Object key = accessor.key();
            for (Value captured = values; captured != null; captured = captured.next) {
                if (key.equals(captured.key)) {
                    accessor.setValue(captured.value);
                    return scope;
                }
            }
            accessor.setValue();
            return scope;
        }
    }

    /** Closing a scope puts back what the thread had before, which also removes what the handler has set. */
    private interface Scope extends AutoCloseable {
        @Override
        void close();
    }

    /** Returns the scope that restores one accessor and then, even if that throws, those that were set before it. */
    private static Scope restoring(ThreadLocalAccessor<Object> accessor, @Nullable Object previous, Scope outer) {
        return () -> {
            try (outer) {
                if (previous == null) {
                    accessor.restore();
                } else {
                    accessor.restore(previous);
                }
            }
        };
    }
}
