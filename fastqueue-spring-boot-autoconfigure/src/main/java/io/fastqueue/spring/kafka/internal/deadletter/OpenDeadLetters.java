package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterEntry;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.DeadLetterService;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.Uuid;

/**
 * Works out which records of the dead-letter topic are this queue's open dead letters, from the records and the {@link
 * Mark}s that this instance has seen. Both may come in any order, and more than once. An open dead letter is <i>listed</i>
 * in the {@link DeadLetterService} until a mark has it <i>replaying</i>, and open until a mark settles it.
 *
 * <p>There is room for a fixed number of open dead letters. The topic is read no further while they fill it.
 */
public final class OpenDeadLetters {

    /** About what a dead letter takes here and in the service. */
    private static final int BYTES_EACH = 384;

    static final int DEFAULT_ROOM = (int) Math.min(DeadLetterBounds.MAX_HEAP_BYTES / BYTES_EACH, 1 << 24);

    /** One partition of the dead-letter topic. */
    private static final class Partition {
        final TreeMap<Long, TopicDeadLetter> open = new TreeMap<>();
        final OffsetRanges replayed = new OffsetRanges();
        final OffsetRanges settled = new OffsetRanges();

        /** Every open dead letter before this offset is known. */
        long readTo;
    }

    private final DeadLetterService<TopicDeadLetter> service;
    private final DeadLetterBounds bounds;
    private final int room;
    private final Map<Integer, Partition> partitions = new HashMap<>();
    private final Set<TopicDeadLetter> replaying = new TreeSet<>(TopicDeadLetter.OLDEST_FIRST);

    /** What the ids of the present topic's dead letters are raised by. */
    private long idShift;

    OpenDeadLetters(DeadLetterService<TopicDeadLetter> service, DeadLetterBounds bounds, int room) {
        this.service = service;
        this.bounds = bounds;
        this.room = room;
    }

    private Partition partition(int number) {
        return partitions.computeIfAbsent(number, unused -> new Partition());
    }

    /**
     * Derives the ids from a topic's own. The offsets of a topic that is created again start anew, and an id that an operator
     * has seen must not come to mean another dead letter.
     */
    synchronized void numberFor(Uuid topicId) {
        long shift = Math.floorMod(topicId.getLeastSignificantBits(), DeadLetterIds.LIMIT / 16);
        if (shift != idShift) {
            List<TopicDeadLetter> listed = new ArrayList<>();
            partitions.values().forEach(partition -> listed.addAll(partition.open.values()));
            listed.removeIf(deadLetter -> !service.removed(idOf(deadLetter)));
            idShift = shift;
            listed.forEach(deadLetter -> service.added(entryOf(deadLetter)));
        }
    }

    synchronized long idOf(TopicDeadLetter deadLetter) {
        return deadLetter.id() + idShift;
    }

    /** Adds a dead letter that was read from the topic. Returns false if there is no room for it. */
    synchronized boolean add(TopicDeadLetter deadLetter) {
        Partition partition = partition(deadLetter.partition());
        long offset = deadLetter.offset();
        if (partition.settled.contains(offset) || partition.open.containsKey(offset)) {
            return true;
        }
        if (service.size() + replaying.size() >= room) {
            return false;
        }
        partition.open.put(offset, deadLetter);
        if (partition.replayed.contains(offset)) {
            replaying.add(deadLetter);
        } else {
            service.added(entryOf(deadLetter));
        }
        return true;
    }

    private DeadLetterEntry<TopicDeadLetter> entryOf(TopicDeadLetter deadLetter) {
        // Half the room fills the store. If that took all of it, dead letters might fill the store and never be read.
        long heapBytes = DeadLetterBounds.MAX_HEAP_BYTES / (room / 2) + 1;
        return new DeadLetterEntry<>(
                idOf(deadLetter),
                deadLetter.timestamp(),
                deadLetter.error(),
                0,
                heapBytes,
                () -> bounds.mayDrop(deadLetter.stages()),
                deadLetter);
    }

    /**
     * Adds a dead letter that this instance wrote, so that it counts at once. A quarter of the room stays for older ones
     * that have not been read.
     */
    synchronized void addWritten(TopicDeadLetter deadLetter, boolean countedAsUnwritten) {
        if (service.size() + replaying.size() < room - room / 4) {
            add(deadLetter);
        }
        addUnwritten(countedAsUnwritten ? -1 : 0);
    }

    /**
     * Changes the number of dead letters that are on their way to the topic and may not be dropped, and updates the bounds.
     * The monitor keeps the update from counting one twice, as unwritten and as written.
     */
    synchronized void addUnwritten(int change) {
        bounds.addUnwritten(change);
    }

    /** Blocks or releases the consumer, by the dead letters that are listed now. */
    void updateBounds() {
        addUnwritten(0);
    }

    synchronized void apply(Mark mark) {
        Partition partition = partition(mark.partition());
        Collection<TopicDeadLetter> marked =
                partition.open.subMap(mark.first(), mark.last() + 1).values();
        marked.forEach(deadLetter -> service.removed(idOf(deadLetter)));
        if (mark.kind() == Mark.Kind.REPLAY) {
            partition.replayed.add(mark.first(), mark.last());
            replaying.addAll(marked);
        } else {
            partition.settled.add(mark.first(), mark.last());
            marked.forEach(replaying::remove);
            marked.clear();
        }
    }

    /**
     * What was not settled among records that the topic no longer has.
     *
     * @param listed the listed dead letters
     * @param unread the offsets that were never read, and may have been those of other groups
     */
    record Expiry(int listed, long unread) {}

    /**
     * Settles the records before an offset, which the topic no longer has. Dead letters that are replaying stay open, since
     * some instance may be handling them: {@link Replays} settles them either way.
     */
    synchronized Expiry expireBefore(int number, long end) {
        Partition partition = partition(number);
        long unreadFrom = Math.min(partition.readTo, end);
        long unread = partition.settled.countAbsent(unreadFrom, end)
                - partition.open.subMap(unreadFrom, end).size();
        int listed = 0;
        long from = 0;
        for (TopicDeadLetter deadLetter :
                List.copyOf(partition.open.headMap(end).values())) {
            if (replaying.contains(deadLetter)) {
                settle(number, from, deadLetter.offset());
                from = deadLetter.offset() + 1;
            } else {
                listed++;
            }
        }
        settle(number, from, end);
        return new Expiry(listed, unread);
    }

    /** Settles the offsets from one to before another, for this instance only. */
    void settle(int number, long from, long end) {
        if (from < end) {
            apply(new Mark(Mark.Kind.SETTLED, number, from, end - 1));
        }
    }

    /** Returns the marks for some open dead letters. Neighbours share one, so there are never more marks than those. */
    synchronized List<Mark> marksFor(Mark.Kind kind, Collection<TopicDeadLetter> deadLetters) {
        List<Mark> marks = new ArrayList<>();
        for (TopicDeadLetter deadLetter :
                deadLetters.stream().sorted(TopicDeadLetter.BY_PLACE).toList()) {
            long first = startOfMark(deadLetter);
            Mark previous = marks.isEmpty() ? null : marks.get(marks.size() - 1);
            if (previous != null && previous.partition() == deadLetter.partition() && previous.last() + 1 >= first) {
                first = marks.remove(marks.size() - 1).first();
            }
            marks.add(new Mark(kind, deadLetter.partition(), first, deadLetter.offset()));
        }
        return marks;
    }

    /**
     * A mark reaches back to the previous open dead letter, over settled ones and those of other groups. It does not reach
     * over records that have not been read, which may be open.
     */
    private long startOfMark(TopicDeadLetter deadLetter) {
        if (!isRead(deadLetter)) {
            return deadLetter.offset();
        }
        Long previous = partition(deadLetter.partition()).open.lowerKey(deadLetter.offset());
        return previous == null ? 0 : previous + 1;
    }

    /** Returns false for a dead letter that this instance has written beyond where it has read. */
    private boolean isRead(TopicDeadLetter deadLetter) {
        return deadLetter.offset() < partition(deadLetter.partition()).readTo;
    }

    /** Returns where to go on reading a partition. */
    synchronized long nextToRead(int number) {
        Partition partition = partition(number);
        return partition.settled.nextAbsent(partition.readTo);
    }

    synchronized void setReadTo(int number, long offset) {
        partition(number).readTo = offset;
    }

    /** Returns the dead letters whose replay is not over, oldest first, as far as the topic has been read. */
    synchronized List<TopicDeadLetter> replaying() {
        return replaying.stream().filter(this::isRead).toList();
    }

    public synchronized boolean hasReplays() {
        return !replaying.isEmpty();
    }

    /** Forgets all dead letters and marks, because a topic has been deleted. */
    synchronized void clear() {
        partitions.keySet().forEach(number -> settle(number, 0, Long.MAX_VALUE));
        partitions.clear();
    }
}
