package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.Implementation;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.disk.DiskQueueFactory;
import io.fastqueue.spring.internal.disk.ForgottenBacklogs;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.properties.PropertiesReport;
import io.fastqueue.spring.internal.properties.QueueDeclarations;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.internal.properties.QueueKind;
import io.fastqueue.spring.jdbc.internal.JdbcQueueFactory;
import io.fastqueue.spring.jdbc.internal.JdbcRuntimeHints;
import io.fastqueue.spring.kafka.internal.KafkaQueueFactory;
import io.fastqueue.spring.kafka.internal.KafkaRuntimeHints;
import io.fastqueue.spring.listener.internal.CloseDeadline;
import io.fastqueue.spring.listener.internal.ConsumerLifecycle;
import io.fastqueue.spring.listener.internal.Consumers;
import io.fastqueue.spring.listener.internal.PauseLifecycle;
import io.fastqueue.spring.listener.internal.QueuedEventListenerFactory;
import io.fastqueue.worker.internal.FailureLog;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Scope;
import org.springframework.core.env.Environment;

/** Makes a bean of each queue under {@code fastqueue.queues}, and runs their listeners and pipelines. */
@AutoConfiguration
@ImportRuntimeHints({FastqueueRuntimeHints.class, JdbcRuntimeHints.class, KafkaRuntimeHints.class})
public final class FastqueueAutoConfiguration {

    static {
        // The core's own way leads through java.util.logging, which drops its handlers at a SIGTERM.
        Log log = LogFactory.getLog(FailureLog.NAME);
        FailureLog.redirectTo((level, line, error) -> {
            switch (level) {
                case ERROR -> log.error(line, error);
                case WARNING -> log.warn(line, error);
                default -> log.info(line, error);
            }
        });
    }

    private FastqueueAutoConfiguration() {}

    /** Comes before the queues, so that an executor on a durable queue is refused before that backend checks its keys. */
    @Bean
    static DeclaredExecutors fastqueueDeclaredExecutors(
            DeclaredQueues declared, Environment environment, ConfigurableListableBeanFactory beans) {
        return new DeclaredExecutors(declared.executors(), beans, environment);
    }

    @Bean(DeclaredQueues.BEAN_NAME)
    static DeclaredQueues fastqueueDeclaredQueues(Environment environment, ConfigurableListableBeanFactory beans) {
        QueueDeclarations declarations = QueueDeclarations.read(environment, TestSlice.isActive(beans));
        return new DeclaredQueues(
                declarations,
                (DefaultListableBeanFactory) beans,
                kind -> factory(kind, declarations, environment, beans));
    }

    /** Registers the backends. No other code outside a backend's package refers to its classes. */
    private static QueueFactory factory(
            QueueKind kind,
            QueueDeclarations declarations,
            Environment environment,
            ConfigurableListableBeanFactory beans) {
        return switch (kind) {
            case CQUEUE -> new MemoryQueueFactory(Implementation.CQUEUE, beans);
            case STDQUEUE -> new MemoryQueueFactory(Implementation.STDQUEUE, beans);
            case DISK -> new DiskQueueFactory(beans);
            case JDBC -> new JdbcQueueFactory(declarations.jdbc(), beans);
            case KAFKA -> new KafkaQueueFactory(environment, beans);
        };
    }

    /** A test slice keeps its queues in memory, and leaves their folders alone. */
    @Bean
    static ForgottenBacklogs fastqueueForgottenBacklogs(
            DeclaredQueues declared, ConfigurableListableBeanFactory beans) {
        return new ForgottenBacklogs(TestSlice.isActive(beans) ? List.of() : declared.allSettings());
    }

    /** Sends the events of a method that is both an event listener and a queue listener through its queue. */
    @Bean
    static QueuedEventListenerFactory fastqueueEventListenerFactory(
            DeclaredQueues declared, ConfigurableListableBeanFactory beans) {
        return new QueuedEventListenerFactory(
                (DefaultListableBeanFactory) beans,
                declared::followsTransactions,
                (bean, events) -> declared.handOver(bean, events, false));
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
        QueueMonitor monitor = new QueueMonitor(queues, declared::built, ConsumerLifecycle.PHASE - 2);
        declared.onDestroy(monitor::finish);
        return monitor;
    }

    @Bean
    static CloseDeadline fastqueueCloseDeadline(DeclaredQueues declared, ConfigurableApplicationContext context) {
        return new CloseDeadline(declared.shutdownTimeout(), context, System::nanoTime);
    }

    @Bean
    static Consumers fastqueueConsumers(DeclaredQueues declared, MonitoredQueues queues) {
        return new Consumers(
                queues,
                name -> declared.settingsOf(name).properties().listener().autoStartup());
    }

    @Bean
    static PauseLifecycle fastqueuePauseLifecycle(DeclaredQueues declared, Consumers consumers) {
        return new PauseLifecycle(consumers, declared.shutdownTimeout());
    }

    /** Depends on no bean with a life cycle, since Spring would then stop this before that one, whatever their phases. */
    @Bean
    static ConsumerLifecycle fastqueueLifecycle(
            MonitoredQueues queues,
            Consumers consumers,
            CloseDeadline deadline,
            ConfigurableApplicationContext context) {
        return new ConsumerLifecycle(queues, consumers, deadline, context);
    }

    /** A prototype, so that it is made only when the {@code configprops} endpoint asks, by when the pipelines are known. */
    @Bean
    @Scope(BeanDefinition.SCOPE_PROTOTYPE)
    static PropertiesReport fastqueueProperties(
            DeclaredQueues declared, MonitoredQueues queues, Environment environment) {
        return PropertiesReport.of(
                queues,
                declared::settingsOf,
                name -> declared.built(name).isPresent(),
                declared.shutdownTimeout(),
                environment);
    }
}
