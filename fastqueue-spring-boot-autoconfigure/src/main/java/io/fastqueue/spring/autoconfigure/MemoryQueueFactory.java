package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.Implementation;
import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.listener.MicrometerContext;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.util.ClassUtils;

/** Builds the declared queues that keep their elements in memory. */
record MemoryQueueFactory(Implementation implementation, ConfigurableBeanFactory beans) implements QueueFactory {

    @Override
    public IQueue<Object> create(QueueDeclaration queue) {
        QueueBuilder<Object> builder = queue.builder().implementation(implementation);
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
