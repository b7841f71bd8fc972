package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.Implementation;
import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.listener.MicrometerContext;
import io.fastqueue.spring.listener.internal.ListenerScanner;
import java.util.Objects;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Builds the declared queues that keep their elements in memory. */
record MemoryQueueFactory(Implementation implementation, ConfigurableListableBeanFactory beans)
        implements QueueFactory {

    private ResolvableType typeOf(QueueDeclaration queue) {
        ResolvableType declared = queue.properties().type();
        ResolvableType type = declared != null ? declared : ListenerScanner.elementType(queue.name(), null, beans);
        return Objects.requireNonNullElse(type, ResolvableType.forClass(Object.class));
    }

    @Override
    public IQueue<Object> create(QueueDeclaration queue) {
        QueueBuilder<Object> builder =
                queue.builder(() -> typeOf(queue), beans.getBeanClassLoader()).implementation(implementation);
        if (!queue.properties().propagateContext()) {
            return builder.build();
        }
        if (!ClassUtils.isPresent("io.micrometer.context.ContextSnapshotFactory", beans.getBeanClassLoader())) {
            throw queue.invalid(
                    "propagate-context",
                    "Propagating context needs a library that is not on the class path.",
                    "Add the dependency io.micrometer:context-propagation, or set the key to false.");
        }
        return builder.context(new MicrometerContext()).build();
    }
}
