package io.fastqueue.spring.jdbc;

import io.fastqueue.DurableQueue;

/**
 * A queue whose elements are rows in the application's database, and which all instances share.
 *
 * <p>A push inside a transaction on that database is part of the transaction. Any other push is committed when it returns,
 * and throws a {@code DataAccessException} if the database fails. The size and its limits are about the backlog of all
 * instances, which each counts from time to time.
 *
 * @param <T> the type of the elements
 */
public interface JdbcQueue<T> extends DurableQueue<T> {

    /**
     * Returns this instance's part in the queue.
     *
     * @return a snapshot
     */
    JdbcStats jdbcStats();
}
