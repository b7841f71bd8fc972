package io.fastqueue.disk.internal;

import io.fastqueue.disk.internal.SegmentPool.MappedFile;
import io.fastqueue.internal.Attributes;
import io.fastqueue.internal.Padded;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One mapped file of a {@link SegmentLog}, and the layout of its bytes. These are stored data: docs/disk-format.md fixes them.
 *
 * <p>A record's header has a <em>check</em>, a hash of the header, the record's offset and the segment's id. It is written
 * last, so a process that dies leaves a whole record or none. It tells a record from what an earlier use of the file left,
 * and lets a reader find the next record after damage in linear time. Only the <em>state</em> and the {@link Notes}
 * change, and say what has become of the element. A record of format 1 has no notes.
 */
final class SegmentFile {
    static final int HEADER_BYTES = 32;
    static final int RECORD_HEADER_BYTES = 48;
    static final int MAX_ATTRIBUTE_BYTES = (1 << 20) - 1;
    static final int NO_RECORD = -1;

    /** In a state: how many processes have died during a call for the element. */
    static final int CRASHES = 0x0f;

    /** In a state: the user's code is running for the element. See also {@link RunningCalls}. */
    static final int RUNNING = 0x10;

    /** In a state: the element is a dead letter, or was one. */
    static final int DEAD = 0x20;

    /** In a state: the letter is being replayed. */
    static final int REPLAYED = 0x40;

    /** What {@link #state} returns for an element that is finished. The file has a value that damage cannot make by chance. */
    static final int DONE = -1;

    static final int ALIGNMENT = 8;

    /** The top bit of the size field, which is clear in a record of format 1. */
    private static final long HAS_NOTES = Long.MIN_VALUE;

    private static final int ATTRIBUTE_BITS = 20;
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

    // The offsets of a record's fields.
    private static final int STATE = 4;
    private static final int CRC = 8;
    private static final int LENGTH = 12;
    private static final int SIZE = 16;
    private static final int TIME = 24;
    private static final int NOTES = 32;
    private static final int NOTES_CHECK = 40;
    private static final int NOTES_STAGES = 44;

    // Those of the segment's.
    private static final int SUMMARY_END = 0;
    private static final int SUMMARY_COUNT = 4;
    private static final int SUMMARY_BYTES = 8;
    private static final int SUMMARY_CHECK = 16;
    private static final int TOUCHED = 20;

    /**
     * What a segment holds, once nothing more is appended to it.
     *
     * @param end the offset after its last record
     * @param count its records. In memory, those that were finished before the queue opened are left out.
     * @param bytes their sizes against the byte budget
     */
    record Summary(int end, int count, long bytes) {}

    final SegmentLog log;
    final SegmentName name;
    final MappedFile file;
    final MappedByteBuffer buffer;
    private final long id;

    /** It changes once, if the segment is written to replace others. */
    volatile Path path;

    /** How much of the buffer may be used. */
    int length;

    /** How far its records are known to be on the disk, for the {@link Manifest}. */
    volatile int syncedEnd;

    /** Whether this process has written or {@linkplain #scrub scrubbed} it. */
    boolean trusted = true;

    /** Null while records are appended. */
    volatile @Nullable Summary summary;

    /** Whether all its records are finished, so that the file may be used again. */
    volatile boolean retired;

    /** Whether its open records have been moved to another segment. */
    volatile boolean replaced;

    /** The reader's account of it. The store's take lock guards that. */
    final Progress progress = new Progress();

    /** It is padded, since the writer reads the fields of the segment at each push. */
    @SuppressWarnings("unused")
    static final class Progress extends Padded {
        /** The records that the reader has taken, and their sizes. */
        long passed;

        long passedBytes;

        /** Those of them that are not finished: they are in a consumer's hands, unloaded, or dead letters. */
        long open;

        /** What the open records take of the file. */
        long openFootprint;

        /** The open records that are dead letters, and have yet to be copied to their own log. */
        long deadLetters;

        /** The lowest of the {@link Handles} that lead here. */
        long firstHandle;

        /** The index of those handles, or null if they go by the offsets. */
        @Nullable
        ByteBuffer index;

        /** How far the reader had come before it last went back. */
        long readTo;

        private long q0, q1, q2, q3, q4, q5, q6, q7;
    }

    SegmentFile(SegmentLog log, SegmentName name, MappedFile file) {
        this(log, name, file, file.path, file.buffer);
        this.length = file.length;
    }

    SegmentFile(SegmentLog log, SegmentName name, MappedFile file, Path path, MappedByteBuffer buffer) {
        this.log = log;
        this.file = file;
        this.name = name;
        this.id = name.id();
        this.path = path;
        this.buffer = buffer;
        this.length = buffer.capacity();
    }

    /** Makes a sealed segment safe to read, unless it is known to be in memory or lives on only in its mapping. */
    void scrub() {
        try {
            if (!(trusted && buffer.slice(0, length).isLoaded()) && !Files.notExists(path)) {
                scrub(length);
                trusted = true;
            }
        } catch (IOException e) {
            log.unreadable = "Cannot read " + path + ": " + e.getMessage();
            throw new UncheckedIOException(log.unreadable, e);
        }
        log.unreadable = null;
    }

    /** A block that is given up counts as synced, so that recovery does not take it for a torn tail. */
    void scrub(int bytes) throws IOException {
        int lostTo = Scrubber.scrub(log.device, path, bytes);
        if (lostTo > syncedEnd) {
            syncedEnd = lostTo;
        }
    }

    /**
     * Returns once a range would survive a power cut. After a failed sync, Linux marks the pages as clean, and the next sync
     * succeeds without them. So a failure has all pages written again, at once, before the system can drop them.
     * PostgreSQL, for the same reason, stops and writes the data again from its log.
     */
    void force(int from, int to) throws IOException {
        try {
            log.device.force(this, from, to);
            if (!Files.exists(path)) {
                throw new IOException(path + " has been deleted");
            }
        } catch (IOException e) {
            synchronized (file) {
                if (retired) {
                    return;
                }
                log.device.writeAgain(this);
            }
            throw e;
        }
    }

    /** Returns the bytes that a record takes, given the length of its body. */
    static int footprint(int bodyLength) {
        return align(RECORD_HEADER_BYTES + bodyLength);
    }

    static int align(int bytes) {
        return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    }

    /** Writes a record, and returns the offset after it. */
    int write(int at, Body body, long size, long epochMillis) {
        if (body.attributes.length > 0) {
            buffer.put(at + RECORD_HEADER_BYTES, body.attributes);
        }
        buffer.put(at + RECORD_HEADER_BYTES + body.attributes.length, body.payload);
        Notes notes = Notes.NONE;
        if (body.dueAtMillis != 0) {
            notes = Notes.ofDelay(body.dueAtMillis);
            setTouched(true); // so that the next start counts the delayed records
        }
        return writeHeader(
                at, body.length(), body.crc, size, epochMillis << ATTRIBUTE_BITS | body.attributes.length, notes);
    }

    /** The same for a payload that is in another file, and need not fit the heap. */
    int write(int at, byte[] attributes, ByteBuffer payload, long size, long epochMillis) {
        int length = attributes.length + payload.limit();
        buffer.put(at + RECORD_HEADER_BYTES, attributes);
        buffer.put(at + RECORD_HEADER_BYTES + attributes.length, payload, 0, payload.limit());
        int crc = crcOf(at + RECORD_HEADER_BYTES, length);
        return writeHeader(at, length, crc, size, epochMillis << ATTRIBUTE_BITS | attributes.length, Notes.NONE);
    }

    /** Writes a copy of a record, and returns the offset after it. A damaged body keeps the CRC that gives it away. */
    int writeCopy(int at, SegmentFile source, int from) {
        int length = source.bodyLength(from);
        buffer.put(at + RECORD_HEADER_BYTES, source.buffer, source.body(from), length);
        int after = writeHeader(
                at,
                length,
                source.buffer.getInt(from + CRC),
                source.size(from),
                source.buffer.getLong(from + TIME),
                Notes.NONE);
        copyStateAndNotes(at, source, from);
        return after;
    }

    void copyStateAndNotes(int at, SegmentFile source, int from) {
        setState(at, source.state(from));
        setNotes(at, source.notes(from));
    }

    private int writeHeader(int at, int length, int crc, long size, long time, Notes notes) {
        MappedByteBuffer buffer = this.buffer;
        long lengthAndCrc = (long) length << Integer.SIZE | Integer.toUnsignedLong(crc);
        long sizeField = size | HAS_NOTES;
        buffer.putLong(at + CRC, lengthAndCrc).putLong(at + SIZE, sizeField).putLong(at + TIME, time);
        buffer.putLong(at + NOTES, notes.retry()).putLong(at + NOTES_CHECK, Integer.toUnsignedLong(notes.check()));
        VarHandle.releaseFence();
        buffer.putLong(at, Integer.toUnsignedLong(check(at, lengthAndCrc, sizeField, time))); // with a state of 0
        return at + footprint(length);
    }

    /** It is odd, so zeros are never a record. */
    private int check(int at, long first, long second, long third) {
        return (int) (mix(mix(mix(mix(id, at), first), second), third) >>> Integer.SIZE) | 1;
    }

    static long mix(long hash, long word) {
        return (Long.rotateLeft(hash * GOLDEN_RATIO, Integer.SIZE) ^ word) * GOLDEN_RATIO;
    }

    /** Returns whether a record with a sound header lies at an offset, and ends by a limit. */
    boolean isRecord(int at, int limit) {
        if (at > limit - NOTES) {
            return false;
        }
        MappedByteBuffer buffer = this.buffer;
        long time = buffer.getLong(at + TIME);
        long size = buffer.getLong(at + SIZE);
        long lengthAndCrc = buffer.getLong(at + CRC);
        int length = (int) (lengthAndCrc >>> Integer.SIZE);
        return buffer.getInt(at) == check(at, lengthAndCrc, size, time)
                && length >= (time & MAX_ATTRIBUTE_BYTES)
                && length <= limit - at - headerBytes(size);
    }

    /** Returns the offset of the first such record from an offset on, or {@link #NO_RECORD}. */
    int find(int from, int limit) {
        for (int at = from; at <= limit - NOTES; at += ALIGNMENT) {
            if (isRecord(at, limit)) {
                return at;
            }
        }
        return NO_RECORD;
    }

    /** Returns the offset after a record. */
    int after(int at) {
        return align(body(at) + bodyLength(at));
    }

    private int body(int at) {
        return at + headerBytes(buffer.getLong(at + SIZE));
    }

    private static int headerBytes(long sizeField) {
        return (sizeField & HAS_NOTES) != 0 ? RECORD_HEADER_BYTES : NOTES;
    }

    /** Returns a number, never 0, that tells a record from all others of the log. A copy has another. */
    long identity(int at) {
        return (long) buffer.getInt(at) << Integer.SIZE | at;
    }

    int bodyLength(int at) {
        return buffer.getInt(at + LENGTH);
    }

    boolean hasNotes(int at) {
        return (buffer.getLong(at + SIZE) & HAS_NOTES) != 0;
    }

    Notes notes(int at) {
        return !hasNotes(at) || buffer.getLong(at + NOTES_CHECK) == 0
                ? Notes.NONE
                : new Notes(
                        buffer.getLong(at + NOTES), buffer.getInt(at + NOTES_CHECK), buffer.getInt(at + NOTES_STAGES));
    }

    void setNotes(int at, Notes notes) {
        if (hasNotes(at)) {
            buffer.putLong(at + NOTES, notes.retry())
                    .putInt(at + NOTES_CHECK, notes.check())
                    .putInt(at + NOTES_STAGES, notes.remainingStages());
        }
    }

    long size(int at) {
        return buffer.getLong(at + SIZE) & ~HAS_NOTES;
    }

    long epochMillis(int at) {
        return buffer.getLong(at + TIME) >>> ATTRIBUTE_BITS;
    }

    /** Returns a record's state, or 0 if that is damaged. */
    int state(int at) {
        int state = buffer.getInt(at + STATE);
        if (state < 0 && state == (buffer.getInt(at) | Integer.MIN_VALUE)) {
            return DONE;
        }
        return (state & ~(CRASHES | RUNNING | DEAD | REPLAYED)) == 0 ? state : 0;
    }

    void setState(int at, int state) {
        buffer.putInt(at + STATE, state == DONE ? buffer.getInt(at) | Integer.MIN_VALUE : state);
    }

    byte[] attributes(int at) {
        int length = attributeLength(at);
        return length == 0 ? Attributes.NONE : copy(body(at), length);
    }

    byte[] payload(int at) {
        int skipped = attributeLength(at);
        return copy(body(at) + skipped, bodyLength(at) - skipped);
    }

    /** Returns a view of a payload, which is good while the segment is not retired. */
    ByteBuffer payloadView(int at) {
        int skipped = attributeLength(at);
        return buffer.slice(body(at) + skipped, bodyLength(at) - skipped);
    }

    private int attributeLength(int at) {
        return buffer.getInt(at + TIME) & MAX_ATTRIBUTE_BYTES;
    }

    private byte[] copy(int from, int length) {
        byte[] bytes = new byte[length];
        buffer.get(from, bytes);
        return bytes;
    }

    /** Returns whether copies of a record's body have its checksum. */
    boolean isIntact(int at, byte[] attributes, byte[] payload) {
        return Body.crcOf(attributes, payload) == buffer.getInt(at + CRC);
    }

    /** The same without copies, so that opening a queue needs no heap for its largest element. */
    boolean isIntact(int at) {
        return crcOf(body(at), bodyLength(at)) == buffer.getInt(at + CRC);
    }

    private int crcOf(int from, int length) {
        CRC32C crc = new CRC32C();
        crc.update(buffer.slice(from, length));
        return (int) crc.getValue();
    }

    /** Stores a summary of all records, so that the next start need not read them. */
    void storeSummary(Summary sealed) {
        buffer.putInt(SUMMARY_END, sealed.end)
                .putInt(SUMMARY_COUNT, sealed.count)
                .putLong(SUMMARY_BYTES, sealed.bytes);
        buffer.putInt(SUMMARY_CHECK, check(0, sealed.end, sealed.count, sealed.bytes));
    }

    /** Returns the summary in the file, or null if there is none or it is damaged. */
    @Nullable
    Summary storedSummary() {
        Summary stored =
                new Summary(buffer.getInt(SUMMARY_END), buffer.getInt(SUMMARY_COUNT), buffer.getLong(SUMMARY_BYTES));
        boolean sound = buffer.getInt(SUMMARY_CHECK) == check(0, stored.end, stored.count, stored.bytes)
                && stored.count >= 0
                && stored.count <= stored.end / NOTES
                && stored.bytes >= 0;
        return sound ? stored : null;
    }

    /** Returns whether a record may have a state other than 0, or be delayed. */
    boolean isTouched() {
        return buffer.getInt(TOUCHED) != 0;
    }

    void setTouched(boolean touched) {
        buffer.putInt(TOUCHED, touched ? 1 : 0);
    }
}
