package io.fastqueue.spring.internal.disk;

import io.fastqueue.disk.internal.UnusedFolder;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Once the queues are open, warns of each folder in their directories that has a backlog and that no process has open. */
public final class ForgottenBacklogs implements SmartInitializingSingleton {

    private static final Log log = LogFactory.getLog(ForgottenBacklogs.class);

    private final List<QueueDeclaration> declarations;

    public ForgottenBacklogs(List<QueueDeclaration> declarations) {
        this.declarations = declarations;
    }

    @Override
    public void afterSingletonsInstantiated() {
        declarations.stream()
                .flatMap(queue -> Stream.ofNullable(queue.properties().disk().directory()))
                .flatMap(directory -> Stream.ofNullable(new File(directory).listFiles()))
                .flatMap(Stream::of)
                .map(folder -> folder.toPath().toAbsolutePath().normalize())
                .distinct()
                .forEach(ForgottenBacklogs::check);
    }

    private static void check(Path folder) {
        try {
            UnusedFolder.at(folder)
                    .filter(left -> left.elements() + left.deadLetters() > 0)
                    .ifPresent(left -> log.warn("No queue uses " + folder + ", which has a backlog of "
                            + left.elements() + " element(s) and " + left.deadLetters() + " dead letter(s). To have"
                            + " them handled, declare a disk queue of that name. To give them up, delete the folder."));
        } catch (IOException | OutOfMemoryError e) {
            log.warn("No queue uses " + folder + ", whose backlog cannot be counted: " + e);
        }
    }
}
