package io.fastqueue.spring.jdbc;

import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one instance's part in a {@link JdbcQueue}.
 *
 * @param instances how many instances consume the queue, or 0 if this one does not
 * @param partitions how many of the queue's 32 partitions this instance consumes
 * @param fetched elements that wait here for a worker
 * @param trouble what is wrong between this instance and the database, or null
 */
public record JdbcStats(
        int instances,
        int partitions,
        int fetched,
        @Nullable String trouble) {}
