package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.lang.invoke.VarHandle;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One mapped file of a {@link SegmentLog}, and the layout of its bytes. These are stored data: docs/disk-format.md fixes them.
 *
 * <p>A record's header has a <em>check</em>, a hash of the header, the record's offset and the segment's id. It is written
 * last, so a process that dies leaves a whole record or none. It tells a record from what an earlier use of the file left,
 * and lets a reader find the next record after damage in linear time. The <em>state</em> beside it is the only part that
 * changes, and says what has become of the element.
 */
final class SegmentFile {
    static final int HEADER_BYTES = 32;
    static final int RECORD_HEADER_BYTES = 32;
    static final int MAX_ATTRIBUTE_BYTES = (1 << 20) - 1;
    static final int NO_RECORD = -1;

    /** In a state: how many processes have died while they had the element in hand. */
    static final int CRASHES = 0x0f;

    /** In a state: a consumer has the element. */
    static final int TAKEN = 0x10;

    /** In a state: the element is a dead letter, or was one. */
    static final int DEAD = 0x20;

    /** In a state: the letter is being replayed. */
    static final int REPLAYED = 0x40;

    /** What {@link #state} returns for an element that is finished. The file has a value that damage cannot make by chance. */
    static final int DONE = -1;

    private static final int ALIGNMENT = 8;
    private static final int ATTRIBUTE_BITS = 20;
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

    // The offsets of a record's fields.
    private static final int STATE = 4;
    private static final int CRC = 8;
    private static final int LENGTH = 12;
    private static final int SIZE = 16;
    private static final int TIME = 24;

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
    final long id;
    final Path path;
    final MappedByteBuffer buffer;

    /** The file's length, which is less than the buffer's after a torn tail was cut off. */
    int length;

    /** Null while records are appended. */
    volatile @Nullable Summary summary;

    /** Whether all its records are finished, so that the file may be used again. */
    volatile boolean retired;

    /** The reader's account of it. The store's take lock guards that. */
    final Progress progress = new Progress();

    /** It is padded, since the writer reads the fields of the segment at each push. */
    @SuppressWarnings("unused")
    static final class Progress extends Padded {
        /** The records that the reader has taken, and their sizes. */
        long passed;

        long passedBytes;

        /** Those of them that are in a consumer's hands, or dead letters. */
        long open;

        /** How far the reader had come before it last went back. */
        long readTo;

        private long q0, q1, q2, q3, q4, q5, q6, q7;
    }

    SegmentFile(SegmentLog log, long id, Path path, MappedByteBuffer buffer) {
        this.log = log;
        this.id = id;
        this.path = path;
        this.buffer = buffer;
        this.length = buffer.capacity();
    }

    /** Returns the bytes that a record takes, given the length of its body. */
    static int footprint(int bodyLength) {
        return (RECORD_HEADER_BYTES + bodyLength + ALIGNMENT - 1) & -ALIGNMENT;
    }

    /** Writes a record, and returns the offset after it. */
    int write(int at, Body body, long size, long epochMillis) {
        MappedByteBuffer buffer = this.buffer;
        long lengthAndCrc = (long) body.length() << Integer.SIZE | Integer.toUnsignedLong(body.crc);
        long time = epochMillis << ATTRIBUTE_BITS | body.attributes.length;
        buffer.putLong(at + CRC, lengthAndCrc).putLong(at + SIZE, size).putLong(at + TIME, time);
        if (body.attributes.length > 0) {
            buffer.put(at + RECORD_HEADER_BYTES, body.attributes);
        }
        buffer.put(at + RECORD_HEADER_BYTES + body.attributes.length, body.payload);
        VarHandle.releaseFence();
        buffer.putLong(at, Integer.toUnsignedLong(check(at, lengthAndCrc, size, time))); // with a state of 0
        return at + footprint(body.length());
    }

    /** It is odd, so zeros are never a record. */
    private int check(int at, long first, long second, long third) {
        return (int) (mix(mix(mix(mix(id, at), first), second), third) >>> Integer.SIZE) | 1;
    }

    private static long mix(long hash, long word) {
        return (Long.rotateLeft(hash * GOLDEN_RATIO, Integer.SIZE) ^ word) * GOLDEN_RATIO;
    }

    /** Returns whether a record with a sound header lies at an offset, and ends by a limit. */
    boolean isRecord(int at, int limit) {
        if (at > limit - RECORD_HEADER_BYTES) {
            return false;
        }
        MappedByteBuffer buffer = this.buffer;
        long time = buffer.getLong(at + TIME);
        long size = buffer.getLong(at + SIZE);
        int length = buffer.getInt(at + LENGTH);
        return buffer.getInt(at) == check(at, buffer.getLong(at + CRC), size, time)
                && length >= (time & MAX_ATTRIBUTE_BYTES)
                && length <= limit - at - RECORD_HEADER_BYTES
                && size >= 0;
    }

    /** Returns the offset of the first such record from an offset on, or {@link #NO_RECORD}. */
    int find(int from, int limit) {
        for (int at = from; at <= limit - RECORD_HEADER_BYTES; at += ALIGNMENT) {
            if (isRecord(at, limit)) {
                return at;
            }
        }
        return NO_RECORD;
    }

    /** Returns the offset after a record. */
    int after(int at) {
        return at + footprint(buffer.getInt(at + LENGTH));
    }

    long size(int at) {
        return buffer.getLong(at + SIZE);
    }

    long epochMillis(int at) {
        return buffer.getLong(at + TIME) >>> ATTRIBUTE_BITS;
    }

    /** Returns a record's state, or 0 if that is damaged. */
    int state(int at) {
        int state = buffer.getInt(at + STATE);
        if (state == (buffer.getInt(at) | Integer.MIN_VALUE)) {
            return DONE;
        }
        return (state & ~(CRASHES | TAKEN | DEAD | REPLAYED)) == 0 ? state : 0;
    }

    void setState(int at, int state) {
        buffer.putInt(at + STATE, state == DONE ? buffer.getInt(at) | Integer.MIN_VALUE : state);
    }

    byte[] attributes(int at) {
        int length = attributeLength(at);
        return length == 0 ? Attributes.NONE : copy(at + RECORD_HEADER_BYTES, length);
    }

    byte[] payload(int at) {
        int skipped = attributeLength(at);
        return copy(at + RECORD_HEADER_BYTES + skipped, buffer.getInt(at + LENGTH) - skipped);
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
        CRC32C crc = new CRC32C();
        crc.update(buffer.slice(at + RECORD_HEADER_BYTES, buffer.getInt(at + LENGTH)));
        return (int) crc.getValue() == buffer.getInt(at + CRC);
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
                && stored.count <= stored.end / RECORD_HEADER_BYTES
                && stored.bytes >= 0;
        return sound ? stored : null;
    }

    /** Returns whether a record may have a state other than 0. */
    boolean isTouched() {
        return buffer.getInt(TOUCHED) != 0;
    }

    void setTouched(boolean touched) {
        buffer.putInt(TOUCHED, touched ? 1 : 0);
    }
}
