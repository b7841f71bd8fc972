package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Adds the queue meters when Micrometer is present. */
@AutoConfiguration(after = FastqueueAutoConfiguration.class)
@ConditionalOnClass(MeterBinder.class)
@ConditionalOnBean(MonitoredQueues.class)
public final class FastqueueMetricsAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    QueueMetrics fastqueueQueueMetrics(MonitoredQueues queues, QueueMonitor monitor) {
        return new QueueMetrics(queues, monitor);
    }
}
