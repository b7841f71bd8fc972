package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.actuate.EndpointProperties;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.spring.internal.actuate.QueueRequests;
import io.fastqueue.spring.internal.actuate.UnknownFields;
import io.fastqueue.spring.internal.actuate.WebOperations;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.listener.internal.Consumers;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;

/** Adds the {@code fastqueue} endpoint when Actuator is present and exposes it. */
@AutoConfiguration(after = FastqueueAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
@ConditionalOnBean(MonitoredQueues.class)
@EnableConfigurationProperties(EndpointProperties.class)
public final class FastqueueEndpointAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    FastqueueEndpoint fastqueueEndpoint(MonitoredQueues queues, QueueMonitor monitor) {
        return new FastqueueEndpoint(queues, monitor);
    }

    @Bean
    @ConditionalOnAvailableEndpoint(FastqueueEndpoint.class)
    QueueRequests fastqueueRequests(
            FastqueueEndpoint endpoint, MonitoredQueues queues, EndpointProperties properties, Consumers consumers) {
        return new QueueRequests(endpoint, queues, properties, consumers::tryStart);
    }

    @Bean
    UnknownFields fastqueueUnknownFields() {
        return new UnknownFields();
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    WebOperations fastqueueWebOperations(QueueRequests requests) {
        return new WebOperations(requests);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    JmxOperations fastqueueJmxOperations(QueueRequests requests) {
        return new JmxOperations(requests);
    }
}
