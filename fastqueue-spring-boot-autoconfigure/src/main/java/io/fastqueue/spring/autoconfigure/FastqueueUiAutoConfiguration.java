package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.actuate.ui.FastqueueUiEndpoint;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Adds the live page when Actuator is present and exposes {@code fastqueueui} over HTTP. */
@AutoConfiguration(after = FastqueueAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
@ConditionalOnBean(MonitoredQueues.class)
public final class FastqueueUiAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    FastqueueUiEndpoint fastqueueUiEndpoint(MonitoredQueues queues, QueueMonitor monitor) {
        // Not the bean, which exists only where that endpoint is exposed as well.
        return new FastqueueUiEndpoint(new FastqueueEndpoint(queues, monitor)::all);
    }
}
