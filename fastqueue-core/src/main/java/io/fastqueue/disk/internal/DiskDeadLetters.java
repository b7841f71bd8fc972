package io.fastqueue.disk.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.Attributes;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.Causes;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetter;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.deadletter.RetainedSize;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of a disk queue. Only their summaries are on the heap, and an element is read when it is listed or
 * replayed. The syncer copies each new one from the backlog to a log of their own, so that it keeps no segment of the
 * backlog alive, and a worker never waits for the disk.
 */
final class DiskDeadLetters {
    private static final int MAX_MESSAGE_LENGTH = 4096;

    /** The most that an element on disk counts against the heap's share, so that one or two large ones block no consumer. */
    private static final int MAX_COUNTED_BYTES = (int) Math.min(DeadLetterBounds.MAX_HEAP_BYTES / 4, Integer.MAX_VALUE);

    // The names of a dead letter's own attributes, beside those of its context.
    private static final String PREFIX = "fastqueue.letter.";
    private static final String ID = PREFIX + "id";
    private static final String STAGE = PREFIX + "stage";
    private static final String FAILED_IN = PREFIX + "failed-in.";
    private static final String ATTEMPTS = PREFIX + "attempts";
    private static final String ERROR = PREFIX + "error";
    private static final String MESSAGE = PREFIX + "message";
    private static final String CAUSE = PREFIX + "cause";
    private static final String CAUSE_MESSAGE = PREFIX + "cause-message";
    private static final String MAY_DROP = PREFIX + "may-drop";

    /** A dead letter that is not yet in the log. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Uncopied(DeadLetterRecord record, byte[] attributes, long failedAt) {}

    private record Copy(Uncopied original, SegmentFile segment, int at) {}

    final LocalDeadLetters listed;
    private final SegmentLog log;
    private final Appender appender;
    private final DeadLetterIds ids;
    private final DeadLetterRecords stored;
    private final Records<?> records;

    private final Deque<Uncopied> uncopied = new ConcurrentLinkedDeque<>();

    DiskDeadLetters(SegmentLog log, DeadLetterRecords stored, Records<?> records, DeadLetterBounds bounds) {
        this.log = log;
        this.appender = new Appender(log);
        this.ids = log.device.deadLetterIds();
        this.stored = stored;
        this.records = records;
        this.listed = new LocalDeadLetters(bounds);
    }

    private final class DiskDeadLetter implements LocalDeadLetter {
        final DeadLetterRecord record;
        final DeadLetterSummary summary;

        DiskDeadLetter(DeadLetterRecord record, long id, long failedAt, Acknowledgment.Failure failure) {
            this.record = record;
            this.summary = new DeadLetterSummary(
                    id,
                    Instant.ofEpochMilli(failedAt),
                    failure.stage(),
                    failure.attempts(),
                    failure.error(),
                    contextOf(record));
        }

        @Override
        public DeadLetterSummary summary() {
            return summary;
        }

        @Override
        public long bytes() {
            return record.size;
        }

        @Override
        public long heapBytes(RetainedSize estimator) {
            return estimator.of(null, summary.error(), Math.min(record.footprint, MAX_COUNTED_BYTES));
        }

        @Override
        public @Nullable DeadLetter<Object> read() {
            byte[] payload = stored.payloadOf(record);
            if (payload == null) {
                return null;
            }
            boolean crashesTheCodec = record.stages.isEmpty() && summary.attempts() > Attempts.MAX_CRASHES;
            return summary.withElement(crashesTheCodec ? payload : records.elementOrBytes(payload));
        }

        @Override
        public boolean replay() {
            return stored.replay(record);
        }

        @Override
        public boolean discard() {
            return stored.discard(record);
        }
    }

    /** Reads the dead letters in the log. A replay goes on, unless the process died during a call for it. */
    void load(Damage damage) throws IOException {
        List<Runnable> later = new ArrayList<>(); // once their segments are sealed
        Recovery.ofAll(log, damage, (segment, at) -> {
            stored.adopt(segment);
            later.add(() -> load(segment, at));
        });
        later.forEach(Runnable::run);
    }

    private void load(SegmentFile segment, int at) {
        Map<String, String> text = Attributes.decode(segment.attributes(at));
        Set<String> stages = text.keySet().stream()
                .filter(name -> name.startsWith(FAILED_IN))
                .map(name -> name.substring(FAILED_IN.length()))
                .collect(Collectors.toSet());
        DeadLetterRecord record = new DeadLetterRecord(stages, segment, at);
        long id = Long.parseLong(Objects.requireNonNull(text.get(ID)));
        ids.skipPast(id);
        if ((segment.state(at) & (SegmentFile.REPLAYED | SegmentFile.RUNNING)) == SegmentFile.REPLAYED) {
            stored.replay(record);
            return;
        }
        RecordedException cause =
                text.containsKey(CAUSE) ? new RecordedException(text.get(CAUSE), text.get(CAUSE_MESSAGE)) : null;
        Acknowledgment.Failure failure = new Acknowledgment.Failure(
                Objects.requireNonNull(text.get(STAGE)),
                stages,
                Integer.parseInt(Objects.requireNonNull(text.get(ATTEMPTS))),
                new RecordedException(Objects.requireNonNull(text.get(ERROR)), text.get(MESSAGE), cause),
                text.containsKey(MAY_DROP));
        listed.restore(new DiskDeadLetter(record, id, segment.epochMillis(at), failure), failure.mayDrop());
    }

    void add(DeadLetterRecord record, Acknowledgment.Failure failure) {
        listed.add(List.of(create(record, failure)), failure.mayDrop());
    }

    /** Like {@link #add}, but drops no older dead letter, since the bounds are not known until a consumer starts. */
    void addAtStart(DeadLetterRecord record, Acknowledgment.Failure failure) {
        listed.restore(create(record, failure), failure.mayDrop());
    }

    private DiskDeadLetter create(DeadLetterRecord record, Acknowledgment.Failure failure) {
        long now = System.currentTimeMillis();
        DiskDeadLetter deadLetter = new DiskDeadLetter(record, ids.next(), now, failure);
        uncopied.add(new Uncopied(record, attributesOf(record, deadLetter.summary, failure.mayDrop()), now));
        return deadLetter;
    }

    private static byte[] attributesOf(DeadLetterRecord record, DeadLetterSummary summary, boolean mayDrop) {
        Map<String, String> text = contextIn(record.attributes);
        text.put(ID, Long.toString(summary.id()));
        text.put(STAGE, summary.stage());
        record.stages.forEach(stage -> text.put(FAILED_IN + stage, ""));
        text.put(ATTEMPTS, Integer.toString(summary.attempts()));
        putError(text, ERROR, MESSAGE, summary.error());
        putError(text, CAUSE, CAUSE_MESSAGE, Causes.rootOf(summary.error()));
        if (mayDrop) {
            text.put(MAY_DROP, "");
        }
        return Attributes.encode(text);
    }

    private static void putError(
            Map<String, String> text, String classKey, String messageKey, @Nullable Throwable error) {
        if (error != null) {
            text.put(classKey, RecordedException.classNameOf(error));
            text.compute(messageKey, (key, old) -> Causes.messageOf(error, MAX_MESSAGE_LENGTH));
        }
    }

    /** Returns the attributes of a record without those of a dead letter. */
    static Map<String, String> contextIn(byte[] attributes) {
        Map<String, String> text = Attributes.decode(attributes);
        text.keySet().removeIf(name -> name.startsWith(PREFIX) || name.equals(Attributes.KEY));
        return text;
    }

    private @Nullable PushContext contextOf(DeadLetterRecord record) {
        try {
            return records.contextOf(record.attributes);
        } catch (RuntimeException | Error unreadable) {
            return null;
        }
    }

    /**
     * Copies the new dead letters to the log. Those that find no space are tried again at the next call, and so are all if the
     * sync fails. One thread calls it at a time.
     */
    void copyNewOnes() throws IOException {
        List<Copy> copies = new ArrayList<>();
        try {
            for (int left = uncopied.size(); left > 0; left--) {
                Uncopied next = uncopied.element();
                stored.withPayload(next.record, payload -> copies.add(copy(next, payload)));
                uncopied.remove();
            }
        } finally {
            commit(copies);
        }
    }

    /** A copy that is not synced is finished at once, or else it would outlive a discard of its original. */
    private void commit(List<Copy> copies) throws IOException {
        try {
            appender.takeUnsynced().force();
        } catch (IOException | RuntimeException | Error e) {
            for (int i = copies.size() - 1; i >= 0; i--) {
                Copy copy = copies.get(i);
                stored.discard(new DeadLetterRecord(Set.of(), copy.segment, copy.at));
                uncopied.addFirst(copy.original);
            }
            throw e;
        }
        copies.forEach(copy -> stored.move(copy.original.record, copy.segment, copy.at));
    }

    private Copy copy(Uncopied next, ByteBuffer payload) throws IOException {
        int footprint = SegmentFile.footprint(next.attributes.length + payload.limit());
        if (!appender.fits(footprint)) {
            appender.roll(footprint);
        }
        SegmentFile segment = appender.segment();
        int at = appender.append(next.attributes, payload, next.record.size, next.failedAt);
        stored.adopt(segment);
        return new Copy(next, segment, at);
    }

    void seal() {
        appender.seal();
    }
}
