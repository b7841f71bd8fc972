package io.fastqueue.spring.jdbc.internal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements on one connection. Unlike a {@code JdbcTemplate}, it never joins the thread's transaction by itself.
 *
 * <p>Text is always a bound parameter. Ids are written into the statements, so that PostgreSQL plans each anew: a plan that
 * it had cached while the table was empty would read the whole table.
 */
record Sql(Connection connection) {

    /** Statements that belong together. */
    interface Work<R> {
        R run(Sql sql) throws SQLException;
    }

    /** Makes a value of the current row. */
    interface Mapper<R> {
        R map(ResultSet row) throws SQLException;
    }

    int update(String statement, @Nullable Object... arguments) throws SQLException {
        try (PreparedStatement prepared = prepare(statement, arguments)) {
            return prepared.executeUpdate();
        }
    }

    <R> List<R> query(String statement, Mapper<R> mapper, Object... arguments) throws SQLException {
        try (PreparedStatement prepared = prepare(statement, arguments);
                ResultSet rows = prepared.executeQuery()) {
            List<R> values = new ArrayList<>();
            while (rows.next()) {
                values.add(mapper.map(rows));
            }
            return values;
        }
    }

    /** Returns the first column of a query. */
    List<Long> numbers(String statement, Object... arguments) throws SQLException {
        return query(statement, row -> row.getLong(1), arguments);
    }

    private PreparedStatement prepare(String statement, @Nullable Object[] arguments) throws SQLException {
        PreparedStatement prepared = connection.prepareStatement(statement);
        for (int i = 0; i < arguments.length; i++) {
            prepared.setObject(i + 1, arguments[i]);
        }
        return prepared;
    }

    /** Runs work as one transaction, on a connection that otherwise commits each statement. */
    <R> R atomically(Work<R> work) throws SQLException {
        connection.setAutoCommit(false);
        try {
            R result = work.run(this);
            connection.commit();
            return result;
        } catch (SQLException | RuntimeException | Error e) {
            connection.rollback();
            throw e;
        } finally {
            connection.setAutoCommit(true);
        }
    }

    /** Returns a list of numbers for an {@code IN}. */
    static String listOf(Collection<? extends Number> numbers) {
        return numbers.stream().map(Number::toString).collect(Collectors.joining(",", "(", ")"));
    }

    /** Splits a list into parts that one statement can take. */
    static <E> List<List<E>> batchesOf(List<E> all, int size) {
        return IntStream.iterate(0, from -> from < all.size(), from -> from + size)
                .mapToObj(from -> all.subList(from, Math.min(all.size(), from + size)))
                .toList();
    }
}
