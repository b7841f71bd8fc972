package io.fastqueue.sample.logs;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.fastqueue.sample.logs.Upload.State;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Keeps the latest uploads, and the sum of all. Made-up lines count nowhere. */
@Component
class Uploads {

    static final int KEPT = 10;

    /** How many are kept that still expect lines. On Kafka, those that went to another instance never come. */
    static final int MAX_UNFINISHED = 1000;

    /** {@code incompleteFiles} is the number of files of which the figures lack some lines. */
    record Summary(@JsonUnwrapped Counts.Figures figures, long incompleteFiles) {}

    private final Map<String, Upload> oldestFirst = new LinkedHashMap<>();
    private final Counts all = new Counts();
    private long forgottenIncomplete;

    synchronized Upload begin(@Nullable String name) {
        forgetDownTo(MAX_UNFINISHED - 1, upload -> upload.state() != State.RECEIVING);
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

    private Upload keep(Upload upload) {
        forgetDownTo(KEPT - 1, old -> !old.expectsLines());
        oldestFirst.put(upload.id(), upload);
        return upload;
    }

    private void forgetDownTo(int size, Predicate<Upload> mayGo) {
        Iterator<Upload> uploads = oldestFirst.values().iterator();
        while (oldestFirst.size() > size && uploads.hasNext()) {
            Upload old = uploads.next();
            if (mayGo.test(old)) {
                uploads.remove();
                forgottenIncomplete += isIncomplete(old) ? 1 : 0;
            }
        }
    }

    synchronized Optional<Upload> find(String id) {
        return Optional.ofNullable(oldestFirst.get(id));
    }

    synchronized List<Upload> latest() {
        List<Upload> latest = new ArrayList<>(oldestFirst.values());
        Collections.reverse(latest);
        return latest;
    }

    synchronized boolean isReceiving() {
        return oldestFirst.values().stream().anyMatch(upload -> upload.state() == State.RECEIVING);
    }

    synchronized Summary summary() {
        long incomplete =
                oldestFirst.values().stream().filter(Uploads::isIncomplete).count();
        return new Summary(all.figures(), forgottenIncomplete + incomplete);
    }

    private static boolean isIncomplete(Upload upload) {
        State state = upload.state();
        return state != State.DONE && state != State.REFUSED;
    }
}
