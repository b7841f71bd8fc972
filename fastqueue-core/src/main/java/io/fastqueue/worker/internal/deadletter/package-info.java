/**
 * The dead letters of every kind of queue. This is not API.
 *
 * <pre>
 * operator -> DeadLetterService    which dead letters there are: by id, in pages, grouped by error
 *              |-> DeadLetterStore   a backend's read, replay and discard
 * workers -----`-> DeadLetterBounds  whether they are too many, and which to drop
 * </pre>
 *
 * A backend writes a dead letter in its own way, and then gives its service a {@code DeadLetterEntry} for it. {@code
 * LocalDeadLetters} is the store of queues in memory and on disk. A backend that several instances share has its own.
 */
@NullMarked
package io.fastqueue.worker.internal.deadletter;

import org.jspecify.annotations.NullMarked;
