package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.listener.internal.QueuedEventListenerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sends the events of a method that is both an event listener and a queue listener through its queue. */
@Configuration(proxyBeanMethods = false)
final class EventConfiguration {

    private EventConfiguration() {}

    @Bean
    static QueuedEventListenerFactory fastqueueEventListenerFactory(
            DeclaredQueues declared, ConfigurableListableBeanFactory beans) {
        return new QueuedEventListenerFactory(
                (DefaultListableBeanFactory) beans, declared::followsTransactions, declared::handOver);
    }
}
