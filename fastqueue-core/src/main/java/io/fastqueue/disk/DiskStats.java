package io.fastqueue.disk;

import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a disk queue's files.
 *
 * @param folder where they are
 * @param fileBytes their size
 * @param maxFileBytes the most that the backlog's files may take
 * @param damaged the damaged places that were found since the queue was opened
 * @param trouble why pushes are refused or cannot be synced, or null
 */
public record DiskStats(
        String folder,
        long fileBytes,
        long maxFileBytes,
        long damaged,
        @Nullable String trouble) {}
