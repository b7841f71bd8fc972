package io.fastqueue.spring.listener.internal;

import java.lang.reflect.Method;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.ApplicationListenerMethodAdapter;

/** Pushes the events that Spring would have called an {@code @EventListener} method with. */
final class QueuedEventListener extends ApplicationListenerMethodAdapter {

    private final EventQueue queue;

    QueuedEventListener(String beanName, Class<?> type, Method method, EventQueue queue) {
        super(beanName, type, method);
        this.queue = queue;
    }

    @Override
    public void processEvent(ApplicationEvent event) {
        if (shouldHandle(event)) {
            queue.push(event, resolveArguments(event));
        }
    }

    /** The push stays on the publisher's thread, which has the transaction and must hear of a refusal. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }
}
