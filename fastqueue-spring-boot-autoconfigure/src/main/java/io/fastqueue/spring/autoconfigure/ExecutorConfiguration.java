package io.fastqueue.spring.autoconfigure;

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
            DeclaredQueues declared, Environment environment, ConfigurableListableBeanFactory beans) {
        return new DeclaredExecutors(declared.executors(), beans, environment);
    }
}
