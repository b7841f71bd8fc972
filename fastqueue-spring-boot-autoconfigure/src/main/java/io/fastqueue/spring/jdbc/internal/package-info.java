/**
 * The database queue. Not API. Only this package may import JDBC.
 *
 * <pre>
 * push -> Backlog -> Inserts -> ElementTable -> Reader -> pop, or Worker -> FetchedRow -> Outcomes -> ElementTable
 *           ^                        |            ^
 *           '-------- Census <-------'            '-- Share <- Leases
 * </pre>
 *
 * <p>Each element is a row, and belongs to one of 32 partitions. An instance leases some partitions, and is their only
 * reader, so reading needs no row locks. A {@code Poller} does the work of all queues on one database.
 */
@NullMarked
package io.fastqueue.spring.jdbc.internal;

import org.jspecify.annotations.NullMarked;
