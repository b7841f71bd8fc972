package io.fastqueue.sample.logs;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.fastqueue.sample.logs.Upload.State;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Keeps the latest uploads, and the sum of all. Made-up lines count nowhere. */
@Component
class Uploads {

    static final int KEPT = 10;

    /** {@code incompleteFiles} is the number of files of which the figures lack some lines. */
    record Summary(@JsonUnwrapped Counts.Figures figures, long incompleteFiles) {}

    private final Deque<Upload> latest = new ArrayDeque<>();
    private final Counts all = new Counts();
    private long forgottenIncomplete;

    Upload begin(@Nullable String name) {
        return keep(new Upload(UUID.randomUUID().toString(), name));
    }

    synchronized void count(Event event) {
        if (event.line().wasMadeUp()) {
            return;
        }
        String id = event.line().upload();
        if (find(id).orElseGet(() -> adopt(id)).count(event)) {
            all.add(event);
        }
    }

    /** A queue on disk or on Kafka also delivers lines whose upload this process does not know. */
    private Upload adopt(String id) {
        Upload upload = new Upload(id, null);
        upload.end("The file was sent before a restart or to another instance, so some lines may be missing here.");
        return keep(upload);
    }

    private synchronized Upload keep(Upload upload) {
        Iterator<Upload> oldestFirst = latest.descendingIterator();
        while (latest.size() >= KEPT && oldestFirst.hasNext()) {
            Upload old = oldestFirst.next();
            if (old.state() != State.RECEIVING) {
                oldestFirst.remove();
                forgottenIncomplete += isIncomplete(old) ? 1 : 0;
            }
        }
        latest.addFirst(upload);
        return upload;
    }

    synchronized Optional<Upload> find(String id) {
        for (Upload upload : latest) {
            if (upload.id().equals(id)) {
                return Optional.of(upload);
            }
        }
        return Optional.empty();
    }

    synchronized List<Upload> latest() {
        return List.copyOf(latest);
    }

    synchronized boolean isReceiving() {
        return latest.stream().anyMatch(upload -> upload.state() == State.RECEIVING);
    }

    synchronized Summary summary() {
        long incomplete = latest.stream().filter(Uploads::isIncomplete).count();
        return new Summary(all.figures(), forgottenIncomplete + incomplete);
    }

    private static boolean isIncomplete(Upload upload) {
        State state = upload.state();
        return state != State.DONE && state != State.REFUSED;
    }
}
