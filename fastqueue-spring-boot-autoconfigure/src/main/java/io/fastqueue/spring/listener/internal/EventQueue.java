package io.fastqueue.spring.listener.internal;

import io.fastqueue.IQueue;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.core.task.TaskRejectedException;

/** The queue of an event listener method. A refusal is the exception that {@code @Async} has for a full executor. */
record EventQueue(String name, Supplier<IQueue<?>> queue, Consumer<Leftover<?>> leftovers) {

    @SuppressWarnings("unchecked") // EventSignature has checked the types
    void push(ApplicationEvent event, @Nullable Object @Nullable [] arguments) {
        Object element = elementOf(event, arguments);
        IQueue<Object> target = (IQueue<Object>) queue.get();
        if (!target.push(element)) {
            throw new TaskRejectedException("The queue '" + name + "' refused an event of "
                    + element.getClass().getName() + ", because it "
                    + (target.isClosed() ? "is closed." : "has no room for it."));
        }
    }

    /** Gives the application what {@link #push} would have pushed, as a leftover. */
    void handOver(ApplicationEvent event, @Nullable Object @Nullable [] arguments, Leftover.Kind kind) {
        leftovers.accept(
                Leftovers.of(elementOf(event, arguments), kind, queue.get().name()));
    }

    /** Returns the argument that Spring has resolved for the method or, if it takes none, what was published. */
    private static Object elementOf(ApplicationEvent event, @Nullable Object @Nullable [] arguments) {
        if (arguments != null && arguments.length > 0) {
            return Objects.requireNonNull(arguments[0]);
        }
        return event instanceof PayloadApplicationEvent<?> wrapper ? wrapper.getPayload() : event;
    }
}
