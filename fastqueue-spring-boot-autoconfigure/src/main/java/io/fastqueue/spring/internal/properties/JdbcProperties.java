package io.fastqueue.spring.internal.properties;

import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys that all queues in a database share.
 *
 * @param initializeSchema When to create the tables at start-up, if they are missing.
 * @param tablePrefix What the names of the tables begin with.
 */
public record JdbcProperties(
        @DefaultValue("embedded") Initialization initializeSchema,
        @DefaultValue("fastqueue_") String tablePrefix) {

    /** The values of Boot's own setting, whose class may not be on the class path. */
    public enum Initialization {
        /** In any database. */
        ALWAYS,
        /** Only in an embedded database. */
        EMBEDDED,
        /** In none. */
        NEVER
    }
}
