package io.fastqueue.spring.internal.properties;

import org.jspecify.annotations.Nullable;

/**
 * The keys of a queue on disk. Queues in memory ignore them, so that a profile can switch the implementation alone.
 *
 * @param directory Directory in which the queue keeps a folder of its name. Required on disk. A queue on a topic that has one keeps its unsent elements there. Each running instance needs its own.
 */
public record DiskQueueProperties(@Nullable String directory) {}
