package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.spring.jdbc.JdbcQueue;
import java.util.Set;
import org.springframework.boot.sql.init.dependency.AbstractBeansOfTypeDependsOnDatabaseInitializationDetector;

/** Has Boot create the jdbc queues only after Flyway, Liquibase or its own scripts have made their tables. */
final class JdbcQueueDetector extends AbstractBeansOfTypeDependsOnDatabaseInitializationDetector {

    @Override
    protected Set<Class<?>> getDependsOnDatabaseInitializationBeanTypes() {
        return Set.of(JdbcQueue.class);
    }
}
