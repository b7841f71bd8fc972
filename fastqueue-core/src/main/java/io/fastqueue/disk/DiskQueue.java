package io.fastqueue.disk;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.DurableQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.internal.Device;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.worker.DeadLetters;
import java.nio.file.Path;
import java.util.Objects;

/**
 * A queue in a folder. Once a push has returned true, its element survives the death of the process, and within a second
 * also a power cut. Listeners and pipelines get each element in order and at least once.
 *
 * <pre>{@code
 * DiskQueue<String> hooks = DiskQueue.open(QueueBuilder.named("hooks"), Path.of("/var/lib/shop"), Codec.ofString());
 * }</pre>
 *
 * <p>Sizes and limits are about the whole backlog. Without a size function, an element's size is the length of its
 * encoding. The files take at most 4 GiB or, if that is more, twice the byte budget.
 *
 * @param <T> the type of the elements
 */
public interface DiskQueue<T> extends DurableQueue<T> {
    /** The most bytes in an encoded element. A push of a larger one throws an {@link IllegalArgumentException}. */
    int MAX_ELEMENT_BYTES = 256 << 20;

    /**
     * Opens a queue with the backlog and dead letters that it had, or creates it.
     *
     * @param settings its name and limits
     * @param directory where its folder is, which is named after it
     * @param codec turns its elements into bytes and back
     * @param <T> the type of the elements
     * @return the queue
     * @throws java.io.UncheckedIOException if the folder is in use, cannot be written or has a newer format
     * @throws IllegalArgumentException if the settings are invalid, or capture a context
     */
    static <T> DiskQueue<T> open(QueueBuilder<T> settings, Path directory, Codec<T> codec) {
        return LogQueue.open(settings, directory, codec, null, Device.REAL);
    }

    /**
     * Like {@link #open(QueueBuilder, Path, Codec)}, and has each element handled in the context of its push.
     *
     * @param settings its name and limits
     * @param directory where its folder is
     * @param codec turns its elements into bytes and back
     * @param context turns the context of a push into text and back
     * @param <T> the type of the elements
     * @return the queue
     */
    static <T> DiskQueue<T> open(QueueBuilder<T> settings, Path directory, Codec<T> codec, ContextCodec context) {
        return LogQueue.open(settings, directory, codec, Objects.requireNonNull(context, "context"), Device.REAL);
    }

    /**
     * Returns the dead letters, which are also those of the queue's consumer. Each has the element as it was pushed, or its
     * bytes if they cannot be decoded. A replay starts at the first stage, and takes only the lines that failed.
     *
     * @return a live view of them
     */
    DeadLetters<Object> deadLetters();

    /**
     * Returns the state of the files.
     *
     * @return a snapshot
     */
    DiskStats diskStats();

    /**
     * Closes the queue, syncs its files and releases its folder. Stop its consumer first, or the calls in progress are made
     * again after the next start. {@link #close()} alone leaves the backlog poppable, until the folder is opened again.
     */
    void shutdown();
}
