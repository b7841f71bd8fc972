package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/** A reader of segments that is written from docs/disk-format.md, and shares no code with the queue. */
record Layout(long id, ByteBuffer bytes) {
    /** @param end the offset after its body, without padding */
    record Entry(int at, int end, boolean done, int state, long size, Map<String, String> attributes, String text) {}

    static Layout of(String name, byte[] bytes) {
        long id = Long.parseLong(name.substring(name.length() - 20, name.length() - 4), 16);
        return new Layout(id, ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN));
    }

    private int check(long... words) {
        long hash = id;
        for (long word : words) {
            hash = (Long.rotateLeft(hash * 0x9e3779b97f4a7c15L, 32) ^ word) * 0x9e3779b97f4a7c15L;
        }
        return (int) (hash >>> 32) | 1;
    }

    /** Returns the check that the summary should have. */
    int summaryCheck() {
        return check(0, bytes.getInt(0), bytes.getInt(4), bytes.getLong(8));
    }

    /** Returns the check that a record should have. */
    int recordCheck(int at) {
        return check(at, bytes.getLong(at + 8), bytes.getLong(at + 16), bytes.getLong(at + 24));
    }

    boolean hasSummary() {
        return bytes.limit() >= 32 && bytes.getInt(16) == summaryCheck();
    }

    /** Returns the whole records. */
    List<Entry> entries() {
        List<Entry> entries = new ArrayList<>();
        for (int at = 32; at + 32 <= bytes.limit(); at += 8) {
            int length = bytes.getInt(at + 12);
            if (bytes.getInt(at) == recordCheck(at) && length <= bytes.limit() - body(at)) {
                CRC32C crc = new CRC32C();
                crc.update(bytes.slice(body(at), length));
                if ((int) crc.getValue() == bytes.getInt(at + 8)) {
                    entries.add(entry(at, body(at) + length));
                }
            }
        }
        return entries;
    }

    /** Returns the due time, attempts and key of the remaining stages in a record's notes, if those are a stage's. */
    List<Long> notes(int at, String stage) {
        long retry = bytes.getLong(at + 32);
        int check = new Layout((1L << 32) + Integer.toUnsignedLong(stage.hashCode()), bytes).check(retry);
        return bytes.getInt(at + 40) == check
                ? List.of(retry >>> 20, retry & 0xfffff, Integer.toUnsignedLong(bytes.getInt(at + 44)))
                : List.of();
    }

    private int body(int at) {
        return at + (bytes.getLong(at + 16) < 0 ? 48 : 32);
    }

    private Entry entry(int at, int end) {
        int payload = body(at) + (bytes.getInt(at + 24) & 0xfffff);
        Map<String, String> attributes = new LinkedHashMap<>();
        for (bytes.position(body(at)); bytes.position() < payload; ) {
            attributes.put(text(bytes.getInt()), text(bytes.getInt()));
        }
        int state = bytes.getInt(at + 4);
        boolean done = state == (bytes.getInt(at) | 0x80000000);
        return new Entry(
                at, end, done, state, bytes.getLong(at + 16) & Long.MAX_VALUE, attributes, text(end - payload));
    }

    private String text(int length) {
        byte[] text = new byte[length];
        bytes.get(text);
        return new String(text, UTF_8);
    }
}
