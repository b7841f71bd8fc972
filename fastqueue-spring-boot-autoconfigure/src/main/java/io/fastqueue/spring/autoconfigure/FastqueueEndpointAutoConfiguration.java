package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Adds the {@code fastqueue} endpoint when Actuator is present and exposes it. */
@AutoConfiguration(after = FastqueueAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
@ConditionalOnBean(MonitoredQueues.class)
public final class FastqueueEndpointAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    FastqueueEndpoint fastqueueEndpoint(MonitoredQueues queues, QueueMonitor monitor) {
        return new FastqueueEndpoint(queues, monitor);
    }
}
