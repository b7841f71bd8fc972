package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A mapped file in which threads mark the records that they are calling the user's code for, so that the next start knows whom
 * to blame for a crash. Each thread has slots of its own, so a mark is one plain store.
 *
 * <p>A mark in the record itself needs the take lock, since the record may move or its file be reused, and that costs a third
 * of a listener's speed ({@code disk-100b}). It remains the way for any call that gets no slot here.
 */
final class RunningCalls {
    static final int NO_SLOT = -1;

    private static final int LANES = 32;
    private static final int LANE_BYTES = 4096;
    private static final int FILE_BYTES = LANES * LANE_BYTES;
    private static final VarHandle SLOTS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /** The slots of one thread. Only that thread calls it. */
    @SuppressWarnings("unused")
    static final class Lane extends Padded {
        // Longs, so that the JVM keeps them between the pads.
        private long used;
        private long running;
        private long q0, q1, q2, q3, q4, q5, q6, q7;

        final Thread owner = Thread.currentThread();
        private final ByteBuffer slots;

        private Lane(ByteBuffer slots) {
            this.slots = slots;
        }

        /** Marks a record, given its {@link SegmentFile#identity}. Returns the slot, or {@link #NO_SLOT}. */
        int mark(long identity) {
            int slot = (int) used;
            if (slot == LANE_BYTES) {
                return NO_SLOT;
            }
            used = (long) slot + Long.BYTES;
            running++;
            SLOTS.setOpaque(slots, slot, identity);
            return slot;
        }

        void clear(int slot) {
            SLOTS.setOpaque(slots, slot, 0L);
            if (--running == 0) {
                used = 0;
            }
        }
    }

    private final @Nullable Lane[] lanes = new Lane[LANES];

    /** Is empty if there was no space for the file. */
    private final ByteBuffer file;

    RunningCalls(Path path, Device device) throws IOException {
        this.file = isThereOrCreated(path, device) ? device.map(path, FILE_BYTES) : ByteBuffer.allocate(0);
    }

    private static boolean isThereOrCreated(Path path, Device device) {
        try {
            if (!Files.exists(path) || Files.size(path) != FILE_BYTES) {
                device.allocate(Files.exists(path) ? path : Folder.createFile(path), FILE_BYTES, false);
            } else {
                Scrubber.scrub(device, path, FILE_BYTES);
            }
            return true;
        } catch (IOException noSpace) {
            return false;
        }
    }

    /** Returns the current thread's lane, or null if another thread has that one. The caller has the take lock. */
    @Nullable
    Lane lane() {
        Thread thread = Thread.currentThread();
        int index = (int) thread.getId() & (LANES - 1);
        Lane lane = lanes[index];
        if (lane != null && lane.owner == thread) {
            return lane;
        }
        if (file.capacity() == 0 || (lane != null && lane.owner.isAlive())) {
            return null;
        }
        lanes[index] = new Lane(file.slice(index * LANE_BYTES, LANE_BYTES));
        return lanes[index];
    }

    /** Returns the slots that have a mark, by the identities of their records. */
    Map<Long, Integer> marks() {
        Map<Long, Integer> marks = new HashMap<>();
        for (int slot = 0; slot < file.capacity(); slot += Long.BYTES) {
            long identity = (long) SLOTS.getOpaque(file, slot);
            if (identity != 0) {
                marks.put(identity, slot);
            }
        }
        return marks;
    }

    /** Points a mark at its record's copy, unless the call has ended meanwhile. */
    void follow(int slot, long original, long copy) {
        SLOTS.compareAndSet(file, slot, original, copy);
    }

    /** Removes all marks, and returns their identities. */
    Set<Long> clear() {
        Set<Long> marked = marks().keySet();
        if (!marked.isEmpty()) {
            file.put(0, new byte[FILE_BYTES]);
        }
        return marked;
    }
}
