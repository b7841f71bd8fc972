package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.properties.QueueDeclarations;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Adds an executor for each queue that asks for one. */
@Configuration(proxyBeanMethods = false)
final class ExecutorConfiguration {

    private ExecutorConfiguration() {}

    @Bean
    static DeclaredExecutors fastqueueDeclaredExecutors(
            Environment environment, ConfigurableListableBeanFactory beans) {
        return new DeclaredExecutors(
                QueueDeclarations.read(environment).queues().values(), beans, environment);
    }
}
