package io.fastqueue.worker.internal.plan;

import io.fastqueue.internal.backend.Batch;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Transform;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The user's code and how its result is used. The kinds are branches and not subclasses, so that the worker's loop
 * inlines all of this and an element costs one virtual call, the user's.
 */
public final class Step {

    private enum Kind {
        SINK,
        MAP,
        FILTER,
        FLAT_MAP,
        SINK_BATCH,
        MAP_BATCH
    }

    private final Kind kind;
    public final Handler<Object> handler;
    public final Transform<Object, ?> transform;

    @SuppressWarnings("unchecked")
    private Step(Kind kind, Handler<?> handler, Transform<?, ?> transform) {
        this.kind = kind;
        this.handler = (Handler<Object>) Objects.requireNonNull(handler, "handler");
        this.transform = (Transform<Object, ?>) Objects.requireNonNull(transform, "function");
    }

    public static Step sink(Handler<?> handler) {
        return new Step(Kind.SINK, handler, input -> input);
    }

    public static Step sinkBatch(Handler<?> handler) {
        return new Step(Kind.SINK_BATCH, handler, input -> input);
    }

    public static Step map(Transform<?, ?> function) {
        return new Step(Kind.MAP, input -> {}, function);
    }

    public static Step filter(Transform<?, Boolean> test) {
        return new Step(Kind.FILTER, input -> {}, test);
    }

    public static Step flatMap(Transform<?, ? extends Iterable<?>> function) {
        return new Step(Kind.FLAT_MAP, input -> {}, function);
    }

    public static Step mapBatch(Transform<?, ? extends List<?>> function) {
        return new Step(Kind.MAP_BATCH, input -> {}, function);
    }

    /** Returns whether one call takes all that remains of a batch. */
    public boolean takesBatches() {
        return kind == Kind.SINK_BATCH || kind == Kind.MAP_BATCH;
    }

    /** Returns whether it passes anything on, as all but sinks do. */
    public boolean hasResults() {
        return kind != Kind.SINK && kind != Kind.SINK_BATCH;
    }

    /** Returns how many elements of a batch the next call takes. */
    public int inputsOfNextCall(Batch batch) {
        int count = takesBatches() ? batch.sizeOfNextCall() : 1;
        return kind == Kind.MAP_BATCH ? batch.boundForSameStages(count) : count;
    }

    /**
     * Makes one call for the next {@code count} elements, and adds its results to {@code out}, where a throw may leave
     * some. Returns how many of the elements were filtered out.
     */
    public int call(Batch in, int count, Batch out) throws Exception {
        if (!isSimple()) {
            return callWithMany(in, count, out);
        }
        int index = in.position;
        Object result = apply(in.element(index));
        if (result != null) {
            out.add(result, in.sequence(index), in.bytes(index), in.envelope(index));
        }
        return result == null && kind == Kind.FILTER ? 1 : 0;
    }

    /** Returns whether each call takes one element and has at most one result. */
    public boolean isSimple() {
        return kind == Kind.SINK || kind == Kind.MAP || kind == Kind.FILTER;
    }

    public boolean isMap() {
        return kind == Kind.MAP;
    }

    /** Makes one call of a simple step, and returns what it passes on, if anything. */
    public @Nullable Object apply(Object element) throws Exception {
        if (kind == Kind.SINK) {
            handler.handle(element);
            return null;
        }
        Object result = present(transform.apply(element));
        return kind == Kind.MAP ? result : (Boolean) result ? element : null;
    }

    private int callWithMany(Batch in, int count, Batch out) throws Exception {
        int first = in.position;
        Object input = kind == Kind.FLAT_MAP ? in.element(first) : in.copyOfNext(count);
        if (kind == Kind.SINK_BATCH) {
            handler.handle(input);
            return 0;
        }
        // The nth result takes the number, size and trace of the nth input. Lineage then corrects contexts and
        // acknowledgments.
        int results = 0;
        for (Object result : (Iterable<?>) present(transform.apply(input))) {
            int source = first + Math.min(results, count - 1);
            boolean extra = results++ >= count;
            out.add(
                    present(result),
                    in.sequence(source),
                    extra ? 0 : in.bytes(source),
                    extra ? null : in.envelope(source));
        }
        return Math.max(0, count - results);
    }

    public static Object present(@Nullable Object result) {
        return Objects.requireNonNull(result, "The stage's function returned null; use filter to drop an element");
    }
}
