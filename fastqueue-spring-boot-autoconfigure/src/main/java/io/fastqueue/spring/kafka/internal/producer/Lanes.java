package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.IQueue;
import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Holds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The records that the sender has taken and that are not settled, in one lane per partition, so that a partition which does
 * not answer holds up no other.
 *
 * <p><b>The window.</b> A record is <em>in flight</em> while the producer has it. The window bounds those by number and by
 * bytes. Half of it goes to whichever lanes come first, so that one busy partition can fill its batches. The other half is
 * divided evenly, so that no lane can take another's room. A record that finds no room waits in its lane, and counts against
 * the outbox as {@linkplain Holds held}.
 *
 * <p><b>Probing.</b> A lane has one record in flight until the producer has had an acknowledgment from its partition. If a new
 * partition turned the first batch away and took the second, a broker without the fix for KAFKA-15591 would refuse the first
 * from then on. A lane that has waited too long for an answer is <em>stalled</em>, and sends nothing more until that comes.
 *
 * <p><b>Records without a key</b> wait apart, and get their lane as they leave: a batch's worth at a time to the one with the
 * least in flight. Kafka's own partitioner would fill its current batch even for a partition that has no leader.
 *
 * <p>The sender's thread does all but evict, and the monitor guards the fields. Moving a record allocates nothing, so a full
 * heap loses none.
 */
final class Lanes implements Holds.Holder {

    /** The most records in flight. */
    private static final int WINDOW = 32_768;

    /** A list of records, linked through themselves. */
    private static final class Chain {
        @Nullable
        Outgoing first;

        @Nullable
        Outgoing last;

        void add(Outgoing record) {
            if (last == null) {
                first = record;
            } else {
                last.next = record;
            }
            last = record;
        }

        Outgoing remove() {
            Outgoing record = Objects.requireNonNull(first);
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

    private static final class Lane {
        final int partition;
        final Chain inFlight = new Chain();
        final Chain waiting = new Chain();
        int count;
        long bytes;
        boolean hasLeader = true;
        boolean hasAcknowledged;

        /** When it last got an answer, or began to wait for one. */
        long heardAt;

        Lane(int partition) {
            this.partition = partition;
        }

        long silence(long now) {
            return count == 0 ? 0 : now - heardAt;
        }
    }

    private final IQueue<?> outbox;
    private final Holds holds;
    private Lane[] lanes = {};
    private final Chain keyless = new Chain();
    private SenderSettings settings = new SenderSettings(0, 0, 0, 0);

    // Half of the window, and what is in flight in all lanes.
    private int sharedCount;
    private long sharedBytes;
    private int count;
    private long bytes;

    /** The lane that records without a key go to, and how many more bytes of them. */
    private int sticky;

    private long stickyBytesLeft;

    // What has begun or ceased to wait, and is not yet reported to the holds.
    private int newlyHeld;
    private long newlyHeldBytes;
    private long heldBySender;

    Lanes(IQueue<?> outbox, Holds holds) {
        this.outbox = outbox;
        this.holds = holds;
    }

    /** Begins with a new producer. All that is not settled waits again, in the order of its key. */
    synchronized void restart(int partitions, SenderSettings settings) {
        Lane[] fresh = new Lane[partitions];
        Arrays.setAll(fresh, Lane::new);
        Chain all = new Chain();
        sticky = ThreadLocalRandom.current().nextInt(partitions);
        stickyBytesLeft = 0;
        removeAll(all);
        this.lanes = fresh;
        this.settings = settings;
        while (!all.isEmpty()) {
            add(all.remove());
        }
        reportHeld();
    }

    /** Empties the lanes, and returns the records that are not settled. */
    synchronized List<Outgoing> drain() {
        Chain all = new Chain();
        removeAll(all);
        reportHeld();
        List<Outgoing> records = new ArrayList<>();
        while (!all.isEmpty()) {
            records.add(all.remove());
        }
        return records;
    }

    private void removeAll(Chain into) {
        for (Lane lane : lanes) {
            while (!lane.inFlight.isEmpty()) {
                into.add(land(lane));
            }
            while (!lane.waiting.isEmpty()) {
                into.add(release(lane.waiting));
            }
        }
        while (!keyless.isEmpty()) {
            into.add(release(keyless));
        }
    }

    /** Notes which partitions have a leader. Returns false if they are not the partitions of the lanes. */
    synchronized boolean update(List<PartitionInfo> partitions) {
        if (partitions.size() != lanes.length) {
            return false;
        }
        for (PartitionInfo info : partitions) {
            lanes[info.partition()].hasLeader = info.leader() != null;
        }
        return true;
    }

    /**
     * Forgets what is settled, and adds the first {@code taken} records of an array. Then it puts up to {@code max} that may
     * be sent now in their place, and returns their number.
     */
    synchronized int advance(@Nullable Outgoing[] records, int taken, int max, long now) {
        long maxBytes = outbox.maxBytes();
        sharedCount = Math.min(WINDOW, outbox.capacity()) / 2;
        sharedBytes = Math.min(settings.bufferBytes(), maxBytes > 0 ? maxBytes : Long.MAX_VALUE) / 2;
        for (int i = 0; i < taken; i++) {
            add(Objects.requireNonNull(records[i]));
            records[i] = null;
        }
        int ready = 0;
        for (Lane lane : lanes) {
            forgetSettled(lane, now);
            while (ready < max && !lane.waiting.isEmpty() && hasRoom(lane, now)) {
                records[ready++] = launch(release(lane.waiting), lane, now);
            }
        }
        while (ready < max && !keyless.isEmpty() && chooseSticky(now)) {
            Outgoing record = launch(release(keyless), lanes[sticky], now);
            stickyBytesLeft -= record.recordBytes;
            records[ready++] = record;
        }
        reportHeld();
        return ready;
    }

    private void add(Outgoing record) {
        if (record.element() != null) {
            byte[] key = record.key;
            // Kafka's hash. Only the producer's own choice decides where such a record goes.
            (key == null ? keyless : lanes[Utils.toPositive(Utils.murmur2(key)) % lanes.length].waiting).add(record);
            newlyHeld++;
            newlyHeldBytes += record.size;
        }
    }

    private Outgoing release(Chain waiting) {
        Outgoing record = waiting.remove();
        newlyHeld--;
        newlyHeldBytes -= record.size;
        return record;
    }

    private void reportHeld() {
        if (newlyHeld != 0 || newlyHeldBytes != 0) {
            holds.add(newlyHeld, newlyHeldBytes);
            heldBySender += newlyHeld;
            newlyHeld = 0;
            newlyHeldBytes = 0;
        }
    }

    private Outgoing launch(Outgoing record, Lane lane, long now) {
        if (lane.count++ == 0) {
            lane.heardAt = now;
        }
        count++;
        lane.bytes += record.recordBytes;
        bytes += record.recordBytes;
        record.partition = lane.partition;
        lane.inFlight.add(record);
        return record;
    }

    private Outgoing land(Lane lane) {
        Outgoing record = lane.inFlight.remove();
        lane.count--;
        count--;
        lane.bytes -= record.recordBytes;
        bytes -= record.recordBytes;
        return record;
    }

    /** A partition answers in order, so the settled records are at the front. */
    private void forgetSettled(Lane lane, long now) {
        while (lane.inFlight.first != null && lane.inFlight.first.element() == null) {
            lane.hasAcknowledged |= land(lane).acknowledged;
            lane.heardAt = now;
        }
    }

    private boolean isStalled(Lane lane, long now) {
        return lane.silence(now) > settings.stallNanos();
    }

    private boolean hasRoom(Lane lane, long now) {
        return lane.count == 0
                || (lane.hasAcknowledged
                        && !isStalled(lane, now)
                        && ((count < sharedCount && bytes < sharedBytes)
                                || (lane.count < sharedCount / lanes.length
                                        && lane.bytes < sharedBytes / lanes.length)));
    }

    /** Points {@code sticky} at the lane for the next record without a key. Returns false if that has to wait. */
    private boolean chooseSticky(long now) {
        if (stickyBytesLeft > 0 && lanes[sticky].hasLeader && hasRoom(lanes[sticky], now)) {
            return true;
        }
        // If no lane works, any may be tried: the producer looks for a leader only while it has a record for one.
        boolean anyWorks = false;
        for (Lane lane : lanes) {
            anyWorks |= lane.hasLeader && !isStalled(lane, now);
        }
        Lane best = null;
        for (int i = 1; i <= lanes.length; i++) {
            Lane lane = lanes[(sticky + i) % lanes.length];
            if ((lane.hasLeader || !anyWorks) && hasRoom(lane, now) && (best == null || lane.bytes < best.bytes)) {
                best = lane;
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
            for (Lane lane : lanes) {
                if (hasRoom(lane, now)) {
                    return true;
                }
            }
        }
        return false;
    }

    synchronized boolean isEmpty() {
        return count == 0 && longestWaiting().isEmpty();
    }

    /** Returns whether all that is in flight is in stalled lanes. */
    synchronized boolean isQuiet(long now) {
        return Arrays.stream(lanes).allMatch(lane -> lane.count == 0 || isStalled(lane, now));
    }

    /** Returns the partitions that have not answered for more than a time. */
    synchronized List<Integer> silentFor(long nanos, long now) {
        return Arrays.stream(lanes)
                .filter(lane -> lane.silence(now) > nanos)
                .map(lane -> lane.partition)
                .toList();
    }

    /** Returns whether records wait for a partition that is stalled, or has not yet answered this producer. */
    synchronized boolean waitsFor(int partition, long now) {
        if (partition >= lanes.length) {
            return false;
        }
        Lane lane = lanes[partition];
        return (lane.count > 0 || !lane.waiting.isEmpty()) && (!lane.hasAcknowledged || isStalled(lane, now));
    }

    /** Returns how many records have become held, less those that were released again. An eviction does not change it. */
    synchronized long heldBySender() {
        return heldBySender;
    }

    private Chain longestWaiting() {
        Chain oldest = keyless;
        for (Lane lane : lanes) {
            Outgoing first = lane.waiting.first;
            if (first != null && (oldest.first == null || first.takenAt - oldest.first.takenAt < 0)) {
                oldest = lane.waiting;
            }
        }
        return oldest;
    }

    @Override
    public synchronized long oldestAge() {
        Outgoing oldest = longestWaiting().first;
        return oldest == null ? 0 : Math.max(0, System.nanoTime() - oldest.takenAt);
    }

    @Override
    public synchronized @Nullable Object evictOldest() {
        Chain waiting = longestWaiting();
        Outgoing oldest = waiting.first;
        if (oldest == null) {
            return null;
        }
        Envelope evicted = new Envelope(oldest, null, oldest.stored);
        waiting.remove().settle();
        holds.add(-1, -oldest.size);
        return evicted;
    }
}
