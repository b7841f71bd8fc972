package io.fastqueue.spring.jdbc.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.internal.properties.JdbcProperties;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import org.springframework.boot.jdbc.init.DataSourceScriptDatabaseInitializer;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.boot.sql.init.DatabaseInitializationSettings;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** The names of the tables, and the dialect in which to speak of them. {@code docs/jdbc.md} describes their columns. */
record Schema(Dialect dialect, String elements, String leases) {

    private static final long VERSION = 1;
    private static final String DEFAULT_PREFIX = "fastqueue_";

    /** Creates the tables if the settings ask for that, and checks them. It fails the start-up if they cannot be used. */
    static Schema open(Database database, JdbcProperties settings) {
        String prefix = settings.tablePrefix();
        if (!prefix.matches("[A-Za-z_]\\w{0,39}")) {
            throw new QueueConfigurationException(
                    "The table prefix '" + prefix + "' is no name in SQL.",
                    "Set fastqueue.jdbc.table-prefix to at most 40 ASCII letters, digits and underscores.");
        }
        String product = database.run(sql -> sql.connection().getMetaData().getDatabaseProductName());
        Dialect dialect = Dialect.of(product);
        if (dialect == null) {
            throw new QueueConfigurationException(
                    "A jdbc queue runs on PostgreSQL, MySQL, MariaDB or H2, but the database is " + product + ".",
                    "Set the queue's jdbc.data-source to one of those, or choose another implementation.");
        }
        Schema schema = new Schema(dialect, prefix + "element", prefix + "lease");
        // Even where it has nothing to create, the script waits for each open writer, and makes all others wait.
        if (!database.run(sql -> schema.exists(sql, prefix))) {
            schema.create(database, settings);
        }
        schema.check(database, prefix);
        return schema;
    }

    /** The script writes the version last. */
    private boolean exists(Sql sql, String prefix) {
        try {
            return version(sql, prefix) > 0;
        } catch (SQLException missing) {
            return false;
        }
    }

    /** Returns 0 if there is no version, and throws if any of the tables is missing. */
    private long version(Sql sql, String prefix) throws SQLException {
        String query = "SELECT MAX(version) FROM " + prefix + "schema WHERE NOT EXISTS (SELECT 1 FROM " + elements
                + " e, " + leases + " l WHERE 1 = 0)";
        return sql.numbers(query).get(0);
    }

    private void create(Database database, JdbcProperties properties) {
        DatabaseInitializationSettings settings = new DatabaseInitializationSettings();
        settings.setSchemaLocations(List.of("classpath:" + dialect.script()));
        settings.setMode(
                DatabaseInitializationMode.valueOf(properties.initializeSchema().name()));
        settings.setContinueOnError(true); // instances may start together, and the check follows
        byte[] script =
                script().replace(DEFAULT_PREFIX, properties.tablePrefix()).getBytes(UTF_8);
        new DataSourceScriptDatabaseInitializer(database.application, settings) {
            @Override
            protected void customize(ResourceDatabasePopulator populator) {
                populator.setScripts(new ByteArrayResource(script));
            }
        }.initializeDatabase();
    }

    private String script() {
        try {
            return new ClassPathResource(dialect.script(), Schema.class.getClassLoader()).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void check(Database database, String prefix) {
        String remedy = "Run the script " + dialect.script() + " from the fastqueue-spring-boot-autoconfigure jar, as a"
                + " Flyway or Liquibase migration or by hand, or set fastqueue.jdbc.initialize-schema to always and let the"
                + " database's user create tables.";
        long version;
        try {
            version = database.run(sql -> version(sql, prefix));
        } catch (DataAccessException e) {
            throw new QueueConfigurationException(
                    "The tables of the jdbc queues, whose names begin with '" + prefix + "', cannot be read: "
                            + e.getMostSpecificCause().getMessage(),
                    remedy);
        }
        if (version != VERSION) {
            throw new QueueConfigurationException(
                    "The table " + prefix + "schema has version " + version + ", but this release needs " + VERSION
                            + ".",
                    version > VERSION ? "Upgrade fastqueue to the release that made these tables." : remedy);
        }
    }
}
