package io.fastqueue.spring.listener.internal;

import io.fastqueue.IQueue;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.core.task.TaskRejectedException;

/** The queue of an event listener method. A refusal is the exception that {@code @Async} has for a full executor. */
record EventQueue(String name, Supplier<IQueue<?>> queue) {

    /** Pushes the argument that Spring has resolved for the method or, if it takes none, what was published. */
    @SuppressWarnings("unchecked") // EventSignature has checked the types
    void push(ApplicationEvent event, @Nullable Object @Nullable [] arguments) {
        Object element =
                arguments == null || arguments.length == 0 ? published(event) : Objects.requireNonNull(arguments[0]);
        IQueue<Object> target = (IQueue<Object>) queue.get();
        if (!target.push(element)) {
            throw new TaskRejectedException("The queue '" + name + "' refused an event of "
                    + element.getClass().getName() + ", because it "
                    + (target.isClosed() ? "is closed." : "has no room for it."));
        }
    }

    private static Object published(ApplicationEvent event) {
        return event instanceof PayloadApplicationEvent<?> wrapper ? wrapper.getPayload() : event;
    }
}
