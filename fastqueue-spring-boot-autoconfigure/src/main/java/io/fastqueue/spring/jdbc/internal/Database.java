package io.fastqueue.spring.jdbc.internal;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import io.fastqueue.worker.internal.Causes;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Chooses the connection for each piece of work, and knows whether the database answers.
 *
 * <p>The queues' own work uses a small copy of the application's pool, so it goes on while that is exhausted. Only a Hikari
 * pool, Boot's default, can be copied. Any other source serves for both.
 */
final class Database implements AutoCloseable {

    /** One for each of the poller's threads, and two for requests and for pushes beside a transaction. */
    private static final int OWN_CONNECTIONS = 4;

    private static final int CONNECTION_TIMEOUT_MILLIS = 5_000;
    private static final int NETWORK_TIMEOUT_MILLIS = 30_000;

    /** For how long after a failure the application's pool may still have broken connections. */
    private static final long AFTERMATH_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** The standard's connection exceptions, and PostgreSQL's states for a shutdown or a start. */
    private static final String LOST_CONNECTION_STATES = "08...|57P0[123]";

    /** What Hikari says, without a state, of a connection that it has found broken. */
    private static final String CLOSED_BY_HIKARI = "Connection is closed";

    private static final boolean HAS_HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", Database.class.getClassLoader());
    private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

    final DataSource application;
    private final @Nullable DataSource copy;
    private volatile long failedAt = System.nanoTime() - AFTERMATH_NANOS;

    Database(DataSource source) {
        this.application = source instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNull(proxy.getTargetDataSource())
                : source;
        this.copy = HAS_HIKARI ? PoolCopy.of(application) : null;
    }

    /** Runs the queues' own work. Each statement commits. */
    <R> R run(Sql.Work<R> work) {
        try {
            return runOn(own().getConnection(), work);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private DataSource own() {
        return copy == null ? application : copy;
    }

    /**
     * Runs a push that is part of no transaction. A caller that may hold one of the application's connections does not wait
     * for a second, which all callers together could do for ever. The push has its room, so it is stored also if the thread
     * is interrupted.
     */
    <R> R runForCaller(Sql.Work<R> work) {
        DataSource source = TransactionSynchronizationManager.isSynchronizationActive() ? own() : application;
        boolean interrupted = false;
        try {
            Connection connection = null;
            while (connection == null) {
                interrupted |= Thread.interrupted();
                connection = connectUnlessInterrupted(source);
            }
            return runOn(connection, work);
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static @Nullable Connection connectUnlessInterrupted(DataSource source) throws SQLException {
        try {
            return source.getConnection();
        } catch (SQLException e) {
            if (e.getCause() instanceof InterruptedException) {
                Thread.currentThread().interrupt();
                return null;
            }
            throw e;
        }
    }

    private static <R> R runOn(Connection connection, Sql.Work<R> work) throws SQLException {
        try (connection) {
            connection.setAutoCommit(true);
            connection.setNetworkTimeout(Runnable::run, NETWORK_TIMEOUT_MILLIS);
            return work.run(new Sql(connection));
        }
    }

    private DataAccessException failure(SQLException error) {
        failedAt = System.nanoTime();
        return translate(error);
    }

    /** Runs work in the thread's transaction. Returns null, and runs nothing, unless that writes to this database. */
    <R> @Nullable R runInTransaction(Sql.Work<R> work) {
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                || !(TransactionSynchronizationManager.getResource(application) instanceof ConnectionHolder holder)) {
            return null;
        }
        try {
            return holder.getConnection().getAutoCommit() ? null : work.run(new Sql(holder.getConnection()));
        } catch (SQLException e) {
            throw translate(e);
        }
    }

    private static DataAccessException translate(SQLException error) {
        DataAccessException known = TRANSLATOR.translate("fastqueue", null, error);
        return known != null ? known : new UncategorizedSQLException("fastqueue", null, error);
    }

    /** Returns whether a handler has failed for want of a connection, or in SQL while this database was failing. */
    boolean explains(Throwable error) {
        if (Causes.find(error, SQLException.class) == null) {
            return false;
        }
        return Causes.find(error, SQLTransientConnectionException.class) != null
                || hasLostItsConnection(error)
                || System.nanoTime() - failedAt < AFTERMATH_NANOS
                || !answers();
    }

    /** A socket timeout does not count, or a query that is always too slow would be retried for ever. */
    private static boolean hasLostItsConnection(Throwable error) {
        // The error of a failed rollback replaces the method's, which it keeps, or the commit's, which it does not.
        TransactionSystemException rollback = Causes.find(error, TransactionSystemException.class);
        Throwable first = rollback == null ? null : rollback.getApplicationException();
        if (rollback != null
                && first == null
                && rollback.getCause() instanceof SQLException cause
                && CLOSED_BY_HIKARI.equals(cause.getMessage())) {
            return true;
        }
        return Causes.of(first != null ? first : error).stream()
                .anyMatch(cause -> cause instanceof SQLException sql
                        && String.valueOf(sql.getSQLState()).matches(LOST_CONNECTION_STATES)
                        && Causes.find(sql, SocketTimeoutException.class) == null);
    }

    private boolean answers() {
        try {
            return run(sql -> sql.connection().isValid(1));
        } catch (DataAccessException e) {
            return false;
        }
    }

    @Override
    public void close() {
        if (copy != null) {
            ((PoolCopy) copy).close();
        }
    }

    /** Is loaded only if Hikari is there. */
    private static final class PoolCopy extends HikariDataSource {
        private final HikariDataSource original;

        static @Nullable DataSource of(DataSource source) {
            return source instanceof HikariDataSource pool ? new PoolCopy(pool) : null;
        }

        private PoolCopy(HikariDataSource original) {
            this.original = original;
            original.copyStateTo(this);
            setPoolName("fastqueue");
            setMaximumPoolSize(OWN_CONNECTIONS);
            setMinimumIdle(0);
            setConnectionTimeout(CONNECTION_TIMEOUT_MILLIS);
            setAutoCommit(true);
            setTransactionIsolation("TRANSACTION_READ_COMMITTED");
            setRegisterMbeans(false);
        }

        /** Follows a password that is rotated while the application runs. */
        @Override
        public Credentials getCredentials() {
            return Credentials.of(original.getUsername(), original.getPassword());
        }
    }
}
