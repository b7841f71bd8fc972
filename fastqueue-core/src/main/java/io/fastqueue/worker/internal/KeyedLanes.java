package io.fastqueue.worker.internal;

import io.fastqueue.internal.Envelope;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the elements of each key in order.
 *
 * <p>Elements go from the input to the lane of their key. A lane is either in one worker's hands or ready for any, so
 * two busy keys never wait for each other as they would if keys were hashed to workers. A worker reads on in the input
 * only while too little is ready, and the lanes together are bounded in count and in bytes. Elements pay their tokens
 * when they leave a lane, so one that has filled behind a stall adds nothing to the burst.
 *
 * <p>All state is guarded by the {@link Dispatcher}'s lock, which also makes taking from the input and routing one step.
 * The two volatile fields repeat what a waiting worker must know.
 */
public final class KeyedLanes {

    public static final int MAX_HELD = 1024;

    private final Input input;
    private final FailurePolicy failurePolicy;
    private final Function<Object, ? extends @Nullable Object> keyOf;
    private final int maxHeld;
    private final Map<Lane, Lane> lanes = new HashMap<>();
    private final ArrayDeque<Lane> ready = new ArrayDeque<>();
    private final List<List<Lane>> hands;
    private int freeHands;
    private int held;
    private int heldReady;
    private long heldBytes;
    private volatile boolean anyReady;
    private volatile boolean full;

    @SuppressWarnings("unchecked")
    KeyedLanes(Input input, StageConfig config, FailurePolicy failurePolicy) {
        this.input = input;
        this.failurePolicy = failurePolicy;
        this.keyOf = (Function<Object, ? extends @Nullable Object>) Objects.requireNonNull(config.key);
        this.maxHeld = Math.max(config.batchSize, MAX_HELD);
        this.hands = Stream.<List<Lane>>generate(ArrayList::new)
                .limit(config.workers)
                .toList();
        this.freeHands = config.workers;
        input.waiters().ignoreAnyChance();
    }

    boolean anyReady() {
        return anyReady;
    }

    boolean isFull() {
        return full;
    }

    /** Swaps a worker's lanes for one of at most {@code maxShares} equal shares of those that are ready. */
    void exchange(int worker, Batch batch, int max, int maxShares, boolean readOn, boolean mayPay) {
        List<Lane> hand = hands.get(worker);
        try {
            putDown(hand);
            int shares = Math.min(maxShares, freeHands);
            if (readOn) {
                readOn(batch, max == 1 ? 1 : (long) max * shares);
            }
            if (mayPay) {
                pickUp(hand, batch, max, shares);
            }
        } finally {
            publish();
        }
    }

    private void putDown(List<Lane> hand) {
        if (hand.isEmpty()) {
            return;
        }
        for (Lane lane : hand) {
            lane.inHand = false;
            if (lane.size == 0) {
                lanes.remove(lane);
            } else {
                ready.add(lane);
                heldReady += lane.size;
            }
        }
        hand.clear();
        freeHands++;
    }

    /** Routes elements from the queue, through the worker's empty batch, until enough are ready. */
    private void readOn(Batch scratch, long wanted) {
        for (int read = 0; read < maxHeld && heldReady < wanted && !isAtItsBounds(); read++) {
            input.fill(scratch, 1, false);
            if (scratch.size == 0) {
                return;
            }
            try {
                route(new Entry(scratch.element(0), scratch.bytes(0), scratch.envelope(0)));
            } catch (Throwable keyFailed) {
                failurePolicy.deadLetter(scratch, 1, keyFailed, 1);
            } finally {
                scratch.clear();
            }
        }
    }

    private void route(Entry entry) {
        Lane fresh = new Lane(keyOf.apply(entry.element));
        Lane lane = lanes.putIfAbsent(fresh, fresh);
        if (lane == null) {
            lane = fresh;
            ready.add(lane);
        }
        lane.add(entry);
        held++;
        heldReady += lane.inHand ? 0 : 1;
        heldBytes += entry.bytes;
    }

    /** Takes a fair share of the ready lanes in hand, and as many of their elements as there are tokens for. */
    private void pickUp(List<Lane> hand, Batch batch, int max, int shares) {
        if (ready.isEmpty()) {
            return;
        }
        int count = max == 1 ? 1 : elementsOfFirst((ready.size() - 1) / shares + 1, max);
        batch.reserveNumbered(count); // before anything leaves its lane, in case memory runs out
        count = input.tokens().take(count, true);
        while (batch.size < count) {
            Lane lane = ready.remove();
            lane.inHand = true;
            hand.add(lane);
            heldReady -= lane.size;
            while (lane.size > 0 && batch.size < count) {
                Entry entry = lane.remove();
                batch.add(entry.element, Batch.UNNUMBERED, entry.bytes, entry.envelope);
                heldBytes -= entry.bytes;
            }
        }
        held -= count;
        freeHands -= hand.isEmpty() ? 0 : 1;
    }

    private int elementsOfFirst(int laneCount, int max) {
        int count = 0;
        for (Lane lane : ready) {
            count += lane.size;
            if (--laneCount == 0 || count >= max) {
                break;
            }
        }
        return Math.min(count, max);
    }

    private boolean isAtItsBounds() {
        return held >= maxHeld || (heldBytes > 0 && heldBytes >= input.maxBytes() && input.maxBytes() > 0);
    }

    /** Writes only what changed, since a volatile store costs as much as all the rest. */
    private void publish() {
        if (anyReady == ready.isEmpty()) {
            anyReady = !ready.isEmpty();
        }
        if (full != isAtItsBounds()) {
            full = !full;
        }
    }

    boolean isEmpty() {
        return held == 0;
    }

    void drainTo(Batch into) {
        for (Lane lane : lanes.values()) {
            while (lane.size > 0) {
                into.add(lane.remove().element, Batch.UNNUMBERED, 0, null);
            }
        }
        lanes.clear();
        ready.clear();
        hands.forEach(List::clear);
        freeHands = hands.size();
        held = 0;
        heldReady = 0;
        heldBytes = 0;
        publish();
    }

    private static final class Entry {
        final Object element;
        final long bytes;
        final @Nullable Envelope envelope;

        @Nullable
        Entry next;

        Entry(Object element, long bytes, @Nullable Envelope envelope) {
            this.element = element;
            this.bytes = bytes;
            this.envelope = envelope;
        }
    }

    /** The waiting elements of one key. It keeps the key's hash, so it is found even if a handler changes the key. */
    private static final class Lane {
        private final @Nullable Object key;
        private final int hash;
        private @Nullable Entry first;
        private @Nullable Entry last;
        int size;
        boolean inHand;

        Lane(@Nullable Object key) {
            // Arrays, such as the bytes of an id, are equal by content.
            this.key = key;
            this.hash = key != null && key.getClass().isArray()
                    ? Arrays.deepHashCode(new Object[] {key})
                    : Objects.hashCode(key);
        }

        void add(Entry entry) {
            if (last == null) {
                first = entry;
            } else {
                last.next = entry;
            }
            last = entry;
            size++;
        }

        Entry remove() {
            Entry entry = Objects.requireNonNull(first);
            first = entry.next;
            if (first == null) {
                last = null;
            }
            size--;
            return entry;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Lane lane && Objects.deepEquals(key, lane.key);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
