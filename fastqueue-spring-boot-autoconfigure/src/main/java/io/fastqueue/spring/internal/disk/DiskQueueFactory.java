package io.fastqueue.spring.internal.disk;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.spring.internal.codec.Codecs;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueFactory;
import java.io.UncheckedIOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.function.Function;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Checks the declarations of queues on disk, and opens the queues. */
public final class DiskQueueFactory implements QueueFactory {

    private static final String DIRECTORY = "disk.directory";

    private final ConfigurableListableBeanFactory beans;

    public DiskQueueFactory(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Class<?> check(QueueDeclaration queue) {
        directoryOf(queue);
        Codecs.check(queue, beans);
        return DiskQueue.class;
    }

    @Override
    public IQueue<Object> create(QueueDeclaration queue) {
        QueueBuilder<Object> settings = queue.builder(() -> Codecs.typeOf(queue, beans), beans.getBeanClassLoader());
        Codec<Object> elements = Codecs.elements(queue, beans);
        ContextCodec contexts = Codecs.contexts(queue, beans);
        return open(
                queue,
                directory -> contexts == null
                        ? DiskQueue.open(settings, directory, elements)
                        : DiskQueue.open(settings, directory, elements, contexts));
    }

    /** Runs a function that opens a disk queue in a declaration's directory, and says what to do if that fails. */
    public static <Q> Q open(QueueDeclaration queue, Function<Path, Q> opener) {
        try {
            return opener.apply(directoryOf(queue));
        } catch (UncheckedIOException e) {
            throw queue.invalid(
                    DIRECTORY,
                    e.getMessage() + ".",
                    "Mend that, or set " + queue.key(DIRECTORY) + " to another directory, which leaves the backlog"
                            + " behind. Each running instance needs a directory of its own. So does each test"
                            + " context, which target/queues/${random.uuid} gives it.");
        }
    }

    @Override
    public boolean measuresElements(QueueDeclaration queue) {
        return true;
    }

    /** Returns the directory of a declaration, having checked it. */
    public static Path directoryOf(QueueDeclaration queue) {
        String directory = queue.properties().disk().directory();
        String action =
                "Set " + queue.key(DIRECTORY) + " to a directory that outlasts a redeploy, such as /var/lib/shop.";
        if (directory == null) {
            throw queue.invalid("implementation", "The disk queue '" + queue.name() + "' has no directory.", action);
        }
        // Boot's binder leaves such a placeholder as it is, and the backlog would go to a directory of that name.
        if (directory.contains("${")) {
            throw queue.invalid(DIRECTORY, "'" + directory + "' has a placeholder without a value.", action);
        }
        try {
            return Path.of(directory);
        } catch (InvalidPathException e) {
            throw queue.invalid(DIRECTORY, "The directory is not a valid path: " + e.getReason() + ".", action);
        }
    }
}
