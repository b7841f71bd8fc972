package io.fastqueue.spring.internal.properties;

import org.jspecify.annotations.Nullable;

/**
 * The keys of a queue on disk. Other queues ignore them, so that a profile can switch the implementation alone.
 *
 * @param directory Directory in which the queue keeps a folder of its name. Required. Each running instance needs its own.
 */
public record DiskQueueProperties(@Nullable String directory) {}
