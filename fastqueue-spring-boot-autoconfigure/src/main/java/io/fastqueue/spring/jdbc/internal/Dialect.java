package io.fastqueue.spring.jdbc.internal;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What differs between the databases, beside their scripts. */
enum Dialect {
    POSTGRESQL("CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000 AS BIGINT)", "%s | %d"),
    MYSQL("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000", "%s | %d"),
    H2("CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) * 1000 AS BIGINT)", "BITOR(%s, %d)");

    /** The database's time in milliseconds since 1970. */
    final String now;

    private final String bitwiseOr;

    Dialect(String now, String bitwiseOr) {
        this.now = now;
        this.bitwiseOr = bitwiseOr;
    }

    /** Returns the dialect of a product that a driver has named, or null if there is none. */
    static @Nullable Dialect of(String product) {
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> MYSQL;
            case "H2" -> H2;
            default -> null;
        };
    }

    /** Returns the expression for a column with some more bits set. */
    String withBits(String column, long bits) {
        return String.format(Locale.ROOT, bitwiseOr, column, bits);
    }

    /** Returns the class-path resource that creates the tables. */
    String script() {
        return "io/fastqueue/spring/jdbc/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }
}
