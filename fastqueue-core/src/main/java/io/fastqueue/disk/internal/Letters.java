package io.fastqueue.disk.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.DeadLetterStore;
import io.fastqueue.worker.internal.Messages;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;

/**
 * The dead letters of a disk queue. They are listed, bounded and dropped by an ordinary {@link DeadLetterStore}. The syncer
 * copies each new one from the backlog to a log of their own, so that it keeps no segment of the backlog alive, and a
 * worker never waits for the disk.
 */
final class Letters {
    private static final int MAX_MESSAGE_LENGTH = 4096;

    // The names of a letter's own attributes, beside those of its context.
    private static final String PREFIX = "fastqueue.letter.";
    private static final String ID = PREFIX + "id";
    private static final String STAGE = PREFIX + "stage";
    private static final String FAILED_IN = PREFIX + "failed-in.";
    private static final String ATTEMPTS = PREFIX + "attempts";
    private static final String ERROR = PREFIX + "error";
    private static final String MESSAGE = PREFIX + "message";
    private static final String MAY_DROP = PREFIX + "may-drop";

    /** A letter that is not yet in the log. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Uncopied(Letter letter, byte[] attributes, long size, long failedAt) {}

    final DeadLetterStore<Object> listed;
    private final SegmentLog log;
    private final Appender appender;
    private final LetterRecords stored;
    private final Records<?> records;
    private final Queue<Uncopied> uncopied = new ConcurrentLinkedQueue<>();

    Letters(SegmentLog log, LetterRecords stored, Records<?> records, DeadLetterStore<Object> listed) {
        this.log = log;
        this.appender = new Appender(log);
        this.stored = stored;
        this.records = records;
        this.listed = listed;
    }

    /** Reads the letters in the log. One whose replay had not yet reached a consumer is replayed again. */
    void load(Damage damage) throws IOException {
        List<Runnable> later = new ArrayList<>(); // once their segments are sealed
        Recovery.ofAll(log, damage, (segment, at) -> {
            stored.adopt(segment);
            later.add(() -> load(segment, at));
        });
        later.forEach(Runnable::run);
    }

    private void load(SegmentFile segment, int at) {
        Body body = new Body(segment.attributes(at), segment.payload(at));
        Map<String, String> text = Attributes.decode(body.attributes);
        Set<String> stages = text.keySet().stream()
                .filter(name -> name.startsWith(FAILED_IN))
                .map(name -> name.substring(FAILED_IN.length()))
                .collect(Collectors.toSet());
        Letter letter = new Letter(stages, segment, at);
        long id = Long.parseLong(Objects.requireNonNull(text.get(ID)));
        listed.skipId(id);
        if ((segment.state(at) & (SegmentFile.REPLAYED | SegmentFile.TAKEN)) == SegmentFile.REPLAYED) {
            stored.replay(letter);
            return;
        }
        Acknowledgment.Failure failure = new Acknowledgment.Failure(
                Objects.requireNonNull(text.get(STAGE)),
                stages,
                Integer.parseInt(Objects.requireNonNull(text.get(ATTEMPTS))),
                new RecordedException(Objects.requireNonNull(text.get(ERROR)), text.get(MESSAGE)),
                text.containsKey(MAY_DROP));
        listed.restore(entry(id, letter, body, segment.size(at), segment.epochMillis(at), failure), failure.mayDrop());
    }

    void add(Letter letter, Body body, long size, Acknowledgment.Failure failure) {
        long id = listed.nextId();
        long now = System.currentTimeMillis();
        Map<String, String> text = contextIn(body.attributes);
        text.put(ID, Long.toString(id));
        text.put(STAGE, failure.stage());
        failure.stages().forEach(stage -> text.put(FAILED_IN + stage, ""));
        text.put(ATTEMPTS, Integer.toString(failure.attempts()));
        text.put(ERROR, failure.error().getClass().getName());
        String message = Messages.of(failure.error(), MAX_MESSAGE_LENGTH);
        if (message != null) {
            text.put(MESSAGE, message);
        }
        if (failure.mayDrop()) {
            text.put(MAY_DROP, "");
        }
        uncopied.add(new Uncopied(letter, Attributes.encode(text), size, now));
        listed.add(List.of(entry(id, letter, body, size, now, failure)), failure.mayDrop());
    }

    /** Returns the attributes of a record without those of a letter. */
    static Map<String, String> contextIn(byte[] attributes) {
        Map<String, String> text = Attributes.decode(attributes);
        text.keySet().removeIf(name -> name.startsWith(PREFIX));
        return text;
    }

    private DeadLetterStore.Entry<Object> entry(
            long id, Letter letter, Body body, long size, long failedAt, Acknowledgment.Failure failure) {
        boolean killsTheCodec = failure.stages().isEmpty() && failure.attempts() > Window.MAX_CRASHES;
        Object element = killsTheCodec ? body.payload : records.elementOrBytes(body.payload);
        PushContext context = null;
        try {
            context = records.contextOf(body.attributes);
        } catch (RuntimeException | Error unreadable) {
            // The letter then has none.
        }
        DeadLetter<Object> listing = new DeadLetter<>(
                id,
                element,
                failure.error(),
                failure.attempts(),
                Instant.ofEpochMilli(failedAt),
                failure.stage(),
                -1,
                context);
        return new DeadLetterStore.Entry<>(listing, size, () -> stored.replay(letter), () -> stored.discard(letter));
    }

    /** Copies the new letters to the log. Those that find no space are tried again at the next call. One thread calls it at a time. */
    void copyNewOnes() throws IOException {
        List<Runnable> moves = new ArrayList<>();
        try {
            for (int left = uncopied.size(); left > 0; left--) {
                Uncopied next = uncopied.element();
                byte[] payload = stored.payloadOf(next.letter);
                if (payload != null) {
                    moves.add(copy(next, new Body(next.attributes, payload)));
                }
                uncopied.remove();
            }
        } finally {
            appender.takeUnsynced().force();
            moves.forEach(Runnable::run);
        }
    }

    private Runnable copy(Uncopied letter, Body body) throws IOException {
        int footprint = SegmentFile.footprint(body.length());
        if (!appender.fits(footprint)) {
            appender.roll(footprint);
        }
        SegmentFile segment = appender.segment();
        int at = appender.append(body, letter.size, letter.failedAt);
        stored.adopt(segment);
        return () -> stored.move(letter.letter, segment, at);
    }

    void seal() {
        appender.seal();
    }
}
