package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.properties.QueueDeclarations;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.internal.properties.QueueKind;
import io.fastqueue.spring.kafka.internal.KafkaQueueFactory;
import io.fastqueue.spring.listener.internal.CloseDeadline;
import io.fastqueue.spring.listener.internal.ConsumerLifecycle;
import io.fastqueue.worker.internal.FailureLog;
import java.util.Map;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/** Makes a bean of each queue under {@code fastqueue.queues}, and runs their listeners and pipelines. */
@AutoConfiguration
@Import({EventConfiguration.class, ExecutorConfiguration.class})
public final class FastqueueAutoConfiguration {

    static {
        FailureLog.redirectTo(new CommonsLogger(FailureLog.NAME));
    }

    private FastqueueAutoConfiguration() {}

    @Bean(DeclaredQueues.BEAN_NAME)
    static DeclaredQueues fastqueueDeclaredQueues(Environment environment, ConfigurableListableBeanFactory beans) {
        // Each implementation that QueueBuilder does not make is registered here.
        Map<QueueKind, QueueFactory> factories = Map.of(QueueKind.KAFKA, new KafkaQueueFactory(environment, beans));
        return new DeclaredQueues(QueueDeclarations.read(environment), (DefaultListableBeanFactory) beans, factories);
    }

    /** Queues are cheap, and a lazy one would hide its mistakes at start-up and be missing from the endpoint. */
    @Bean
    static LazyInitializationExcludeFilter fastqueueEagerQueues() {
        return LazyInitializationExcludeFilter.forBeanTypes(IQueue.class);
    }

    @Bean
    static MonitoredQueues fastqueueMonitoredQueues(DeclaredQueues declared, ConfigurableListableBeanFactory beans) {
        return new MonitoredQueues((DefaultListableBeanFactory) beans, declared::nameOf);
    }

    @Bean
    static ConsumerRegistrar fastqueueListeners(
            DeclaredQueues declared,
            MonitoredQueues queues,
            ConfigurableListableBeanFactory beans,
            Environment environment) {
        return new ConsumerRegistrar(declared, queues, beans, environment);
    }

    /** Starts before the consumers and stops after them, so that it sees the whole of a shutdown. */
    @Bean(destroyMethod = "stop")
    static QueueMonitor fastqueueMonitor(DeclaredQueues declared, MonitoredQueues queues) {
        QueueMonitor monitor = new QueueMonitor(queues, declared::built, ConsumerLifecycle.PHASE - 1);
        declared.onDestroy(monitor::finish);
        return monitor;
    }

    @Bean
    static CloseDeadline fastqueueCloseDeadline(DeclaredQueues declared, ConfigurableApplicationContext context) {
        return new CloseDeadline(declared.shutdownTimeout(), context, System::nanoTime);
    }

    /** Depends on no bean with a life cycle, since Spring would then stop this before that one, whatever their phases. */
    @Bean
    static ConsumerLifecycle fastqueueLifecycle(
            MonitoredQueues queues, CloseDeadline deadline, ConfigurableApplicationContext context) {
        return new ConsumerLifecycle(queues, deadline, context);
    }
}
