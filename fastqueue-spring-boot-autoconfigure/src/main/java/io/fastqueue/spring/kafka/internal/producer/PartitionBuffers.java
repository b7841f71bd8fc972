package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Envelope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The records that the sender has taken and that are not settled, in one buffer per partition, so that a partition which does
 * not answer holds up no other.
 *
 * <p><b>The window.</b> A record is <em>in flight</em> while the producer has it. The window limits those records by number and
 * by bytes. Half of it goes to whichever partitions come first, so that one busy partition can fill its batches. The other half
 * is divided evenly, so that no partition can take another's room. A record that finds no room waits in its buffer, and the
 * local queue counts it as {@linkplain Backend#hold held}.
 *
 * <p><b>Probing.</b> A partition has only one record in flight until the producer has had an acknowledgment from it. If a new
 * partition turned the first batch away and took the second, a broker without the fix for KAFKA-15591 would refuse the first
 * from then on. A partition whose answer is overdue is <em>stalled</em>, and is sent nothing more until that answer comes.
 *
 * <p><b>Records without a key</b> wait in a list of their own, and get their partition as they leave it: a batch's worth at a
 * time goes to the partition with the least in flight. Kafka's own partitioner would fill its current batch even for a partition
 * that has no leader.
 *
 * <p>A pushing thread may evict a waiting record, and any thread may read the figures, so the monitor guards the fields. Moving
 * a record between lists allocates nothing, so a full heap loses none.
 */
final class PartitionBuffers implements Backend.Holder {

    /** The most records in flight. */
    private static final int WINDOW = 32_768;

    /** A first-in, first-out list that links its records through their own {@code next} field. */
    private static final class RecordList {
        @Nullable
        OutgoingRecord first;

        @Nullable
        OutgoingRecord last;

        void add(OutgoingRecord record) {
            if (last == null) {
                first = record;
            } else {
                last.next = record;
            }
            last = record;
        }

        OutgoingRecord remove() {
            OutgoingRecord record = Objects.requireNonNull(first);
            first = record.next;
            record.next = null;
            if (first == null) {
                last = null;
            }
            return record;
        }

        boolean isEmpty() {
            return first == null;
        }
    }

    private static final class PartitionBuffer {
        final int partition;
        final RecordList inFlight = new RecordList();
        final RecordList waiting = new RecordList();
        int count;
        long bytes;
        boolean hasLeader = true;
        boolean hasAcknowledged;

        /** When the partition last answered or, if that was later, when it began to owe an answer. */
        long silentSince;

        PartitionBuffer(int partition) {
            this.partition = partition;
        }

        long silence(long now) {
            return count == 0 ? 0 : now - silentSince;
        }
    }

    private final IQueue<?> localQueue;
    private final Backend backend;
    private PartitionBuffer[] buffers = {};
    private final RecordList keyless = new RecordList();
    private SenderSettings settings = new SenderSettings(0, 0, 0, 0);

    // The size of half the window, and what is in flight to all partitions together.
    private int sharedCount;
    private long sharedBytes;
    private int count;
    private long bytes;

    /** The partition that records without a key go to, until they have used up {@link #stickyBytesLeft}. */
    private int sticky;

    private long stickyBytesLeft;

    // The change in the waiting records that the local queue has yet to be told of.
    private int newlyHeld;
    private long newlyHeldBytes;
    private long heldBySender;

    PartitionBuffers(IQueue<?> localQueue, Backend backend) {
        this.localQueue = localQueue;
        this.backend = backend;
    }

    /** Prepares for a new producer. Every record that is not settled waits again, and each key's records keep their order. */
    synchronized void restart(int partitions, SenderSettings settings) {
        PartitionBuffer[] fresh = new PartitionBuffer[partitions];
        Arrays.setAll(fresh, PartitionBuffer::new);
        RecordList all = new RecordList();
        sticky = ThreadLocalRandom.current().nextInt(partitions);
        stickyBytesLeft = 0;
        removeAll(all);
        this.buffers = fresh;
        this.settings = settings;
        while (!all.isEmpty()) {
            add(all.remove());
        }
        reportHeld();
    }

    /** Empties the buffers, and returns their records. */
    synchronized List<OutgoingRecord> drain() {
        RecordList all = new RecordList();
        removeAll(all);
        reportHeld();
        List<OutgoingRecord> records = new ArrayList<>();
        while (!all.isEmpty()) {
            records.add(all.remove());
        }
        return records;
    }

    private void removeAll(RecordList into) {
        for (PartitionBuffer buffer : buffers) {
            while (!buffer.inFlight.isEmpty()) {
                into.add(removeInFlight(buffer));
            }
            while (!buffer.waiting.isEmpty()) {
                into.add(removeWaiting(buffer.waiting));
            }
        }
        while (!keyless.isEmpty()) {
            into.add(removeWaiting(keyless));
        }
    }

    /** Notes which partitions have a leader. Returns false if the number of partitions has changed. */
    synchronized boolean updateLeaders(List<PartitionInfo> partitions) {
        if (partitions.size() != buffers.length) {
            return false;
        }
        for (PartitionInfo info : partitions) {
            buffers[info.partition()].hasLeader = info.leader() != null;
        }
        return true;
    }

    /**
     * Forgets the settled records, and adds the first {@code taken} records of an array. Then it fills the same array with up
     * to {@code max} records that may be sent now, and returns their number.
     */
    synchronized int advance(@Nullable OutgoingRecord[] records, int taken, int max, long now) {
        long maxBytes = localQueue.maxBytes();
        sharedCount = Math.min(WINDOW, localQueue.capacity()) / 2;
        sharedBytes = Math.min(settings.bufferBytes(), maxBytes > 0 ? maxBytes : Long.MAX_VALUE) / 2;
        for (int i = 0; i < taken; i++) {
            add(Objects.requireNonNull(records[i]));
            records[i] = null;
        }
        int ready = 0;
        for (PartitionBuffer buffer : buffers) {
            forgetSettled(buffer, now);
            while (ready < max && !buffer.waiting.isEmpty() && hasRoom(buffer, now)) {
                records[ready++] = addInFlight(removeWaiting(buffer.waiting), buffer, now);
            }
        }
        while (ready < max && !keyless.isEmpty() && chooseSticky(now)) {
            OutgoingRecord record = addInFlight(removeWaiting(keyless), buffers[sticky], now);
            stickyBytesLeft -= record.recordBytes;
            records[ready++] = record;
        }
        reportHeld();
        return ready;
    }

    private void add(OutgoingRecord record) {
        if (record.value() != null) {
            byte[] key = record.key;
            // The same hash as the producer's, which has the last word on where a record with a key goes.
            (key == null ? keyless : buffers[Utils.toPositive(Utils.murmur2(key)) % buffers.length].waiting)
                    .add(record);
            newlyHeld++;
            newlyHeldBytes += record.budgetBytes;
        }
    }

    private OutgoingRecord removeWaiting(RecordList waiting) {
        OutgoingRecord record = waiting.remove();
        newlyHeld--;
        newlyHeldBytes -= record.budgetBytes;
        return record;
    }

    private void reportHeld() {
        if (newlyHeld != 0 || newlyHeldBytes != 0) {
            backend.hold(newlyHeld, newlyHeldBytes);
            heldBySender += newlyHeld;
            newlyHeld = 0;
            newlyHeldBytes = 0;
        }
    }

    private OutgoingRecord addInFlight(OutgoingRecord record, PartitionBuffer buffer, long now) {
        if (buffer.count++ == 0) {
            buffer.silentSince = now;
        }
        count++;
        buffer.bytes += record.recordBytes;
        bytes += record.recordBytes;
        record.partition = buffer.partition;
        buffer.inFlight.add(record);
        return record;
    }

    private OutgoingRecord removeInFlight(PartitionBuffer buffer) {
        OutgoingRecord record = buffer.inFlight.remove();
        buffer.count--;
        count--;
        buffer.bytes -= record.recordBytes;
        bytes -= record.recordBytes;
        return record;
    }

    /** A partition answers in order, so the settled records are at the front. */
    private void forgetSettled(PartitionBuffer buffer, long now) {
        while (buffer.inFlight.first != null && buffer.inFlight.first.value() == null) {
            buffer.hasAcknowledged |= removeInFlight(buffer).acknowledged;
            buffer.silentSince = now;
        }
    }

    private boolean isStalled(PartitionBuffer buffer, long now) {
        return buffer.silence(now) > settings.stallNanos();
    }

    private boolean hasRoom(PartitionBuffer buffer, long now) {
        return buffer.count == 0
                || (buffer.hasAcknowledged
                        && !isStalled(buffer, now)
                        && ((count < sharedCount && bytes < sharedBytes)
                                || (buffer.count < sharedCount / buffers.length
                                        && buffer.bytes < sharedBytes / buffers.length)));
    }

    /** Chooses the partition for the next record without a key. Returns false if none has room. */
    private boolean chooseSticky(long now) {
        if (stickyBytesLeft > 0 && buffers[sticky].hasLeader && hasRoom(buffers[sticky], now)) {
            return true;
        }
        // If no partition works, any may be tried: the producer looks for a leader only while it has a record for one.
        boolean anyWorks = false;
        for (PartitionBuffer buffer : buffers) {
            anyWorks |= buffer.hasLeader && !isStalled(buffer, now);
        }
        PartitionBuffer best = null;
        for (int i = 1; i <= buffers.length; i++) {
            PartitionBuffer buffer = buffers[(sticky + i) % buffers.length];
            if ((buffer.hasLeader || !anyWorks)
                    && hasRoom(buffer, now)
                    && (best == null || buffer.bytes < best.bytes)) {
                best = buffer;
            }
        }
        if (best != null) {
            sticky = best.partition;
            stickyBytesLeft = settings.batchBytes();
        }
        return best != null;
    }

    /** Returns whether one more record could be sent at once, if it were for the right partition. */
    synchronized boolean wantsMore(long now) {
        if (keyless.isEmpty()) {
            for (PartitionBuffer buffer : buffers) {
                if (hasRoom(buffer, now)) {
                    return true;
                }
            }
        }
        return false;
    }

    synchronized boolean isEmpty() {
        return count == 0 && longestWaiting().isEmpty();
    }

    /** Returns whether nothing is in flight, except to stalled partitions. */
    synchronized boolean isQuiet(long now) {
        return Arrays.stream(buffers).allMatch(buffer -> buffer.count == 0 || isStalled(buffer, now));
    }

    /** Returns the partitions that have not answered for more than {@code nanos}. */
    synchronized List<Integer> silentFor(long nanos, long now) {
        return Arrays.stream(buffers)
                .filter(buffer -> buffer.silence(now) > nanos)
                .map(buffer -> buffer.partition)
                .toList();
    }

    /** Returns whether records wait for a partition that is stalled, or has not yet answered this producer. */
    synchronized boolean waitsFor(int partition, long now) {
        if (partition >= buffers.length) {
            return false;
        }
        PartitionBuffer buffer = buffers[partition];
        return (buffer.count > 0 || !buffer.waiting.isEmpty()) && (!buffer.hasAcknowledged || isStalled(buffer, now));
    }

    /** Returns how many records wait here or were evicted from here. */
    synchronized long heldBySender() {
        return heldBySender;
    }

    private RecordList longestWaiting() {
        RecordList oldest = keyless;
        for (PartitionBuffer buffer : buffers) {
            OutgoingRecord first = buffer.waiting.first;
            if (first != null && (oldest.first == null || first.takenAt - oldest.first.takenAt < 0)) {
                oldest = buffer.waiting;
            }
        }
        return oldest;
    }

    @Override
    public synchronized long oldestAge() {
        OutgoingRecord oldest = longestWaiting().first;
        return oldest == null ? 0 : Math.max(0, System.nanoTime() - oldest.takenAt);
    }

    @Override
    public synchronized @Nullable Object evictOldest() {
        RecordList waiting = longestWaiting();
        OutgoingRecord oldest = waiting.first;
        if (oldest == null) {
            return null;
        }
        Envelope evicted = new Envelope(oldest, null, oldest.stored);
        waiting.remove().settle();
        backend.hold(-1, -oldest.budgetBytes);
        return evicted;
    }
}
