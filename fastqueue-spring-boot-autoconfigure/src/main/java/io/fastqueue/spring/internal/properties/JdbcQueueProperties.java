package io.fastqueue.spring.internal.properties;

import org.jspecify.annotations.Nullable;

/**
 * The keys of a queue in a database. Other queues ignore them, so that a profile can switch the implementation alone.
 *
 * @param dataSource Name of the DataSource bean whose database has the queue's rows. Defaults to the primary one.
 */
public record JdbcQueueProperties(@Nullable String dataSource) {}
