package io.fastqueue.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;

/**
 * The fate of every item of one round. A producer gives the number of a refused item to its next one, so the accepted
 * ones are numbered without gaps, and a refused one that turns up is a repeat.
 */
final class Ledger {

    static final int MAX_PRODUCERS = 4;
    static final int MAX_ITEMS = 1 << 19;

    private static final int SPLIT = 0b100;

    /** Counts of accepted items, and of those among them that reached no consumer. */
    record Totals(long accepted, long dropped, long handedBack) {

        static final Totals ZERO = new Totals(0, 0, 0);

        Totals plus(Totals more) {
            return new Totals(accepted + more.accepted, dropped + more.dropped, handedBack + more.handedBack);
        }
    }

    /** How many items each producer may push. */
    final int quota;

    private final Consumer<Throwable> failures;
    private final AtomicIntegerArray settled;

    // Written by the round's director alone. There are two bits per item, one for each share.
    private final BitSet interrupted = new BitSet();
    private long handedBack;
    private long itemsInDoubt;
    private long splitsInDoubt;
    private boolean allInDoubt;

    Ledger(int items, int producers, Consumer<Throwable> failures) {
        this.quota = items / producers;
        this.settled = new AtomicIntegerArray(items);
        this.failures = failures;
    }

    /** Notes that an item has reached its end. */
    void settle(Item item) {
        settle(item, false);
    }

    /** Like {@link #settle(Item)}, for an item that may have done so before. Returns whether this is the first time. */
    boolean settle(Item item, boolean mayRepeat) {
        int before = settled.getAndAccumulate(indexOf(item), item.shares, (was, shares) -> was | shares);
        boolean first = (before & item.shares) == 0;
        if (!first && !mayRepeat && !item.inDoubt) {
            fail(item + " came twice");
        }
        return first;
    }

    /** Notes that the call which settled or split an item may not have counted, so that it can come again or be dropped. */
    void doubt(Item item) {
        item.inDoubt = true;
        itemsInDoubt++;
        splitsInDoubt += item.shares == Item.WHOLE && (settled.get(indexOf(item)) & SPLIT) != 0 ? 1 : 0;
    }

    /** Notes that any settled item may yet be dropped, since a call that has timed out fails even if it returns. */
    void doubtAll() {
        allInDoubt = true;
    }

    /** Notes that an item goes on as two halves. */
    void split(Item item) {
        settled.accumulateAndGet(indexOf(item), SPLIT, (was, flag) -> was | flag);
    }

    /** Notes a dead letter or leftover. One whose call was interrupted may have been settled by that call too. */
    void handBack(Item item, boolean inCall, boolean mayRepeat) {
        handedBack++;
        if (!inCall) {
            settle(item, mayRepeat);
            return;
        }
        for (int share = 0; share < 2; share++) {
            if ((item.shares >> share & 1) != 0) {
                int bit = 2 * indexOf(item) + share;
                assertThat(interrupted.get(bit)).as("%s was left twice", item).isFalse();
                interrupted.set(bit);
            }
        }
    }

    /** Checks that an item comes no earlier than the latest of its producer, which is at an index of {@code latest}. */
    void checkOrder(Item item, int[] latest, int index) {
        if (item.number < latest[index]) {
            fail(item + " came after item " + latest[index]);
        }
        latest[index] = item.number;
    }

    /** Checks that all accepted items are settled, but for as many as were counted as dropped, and no others. */
    Totals balance(int[] accepted, long dropped) {
        long missing = 0;
        long total = 0;
        for (int producer = 0; producer < accepted.length; producer++) {
            total += accepted[producer];
            for (int number = 0; number < quota; number++) {
                int index = producer * quota + number;
                int state = settled.getPlain(index);
                if (number >= accepted[producer]) {
                    if (state != 0) {
                        fail("item " + number + " of producer " + producer + " was refused, and came all the same");
                    }
                } else if (state != Item.WHOLE) {
                    state |= (interrupted.get(2 * index) ? 0b01 : 0) | (interrupted.get(2 * index + 1) ? 0b10 : 0);
                    int shares = Integer.bitCount(~state & Item.WHOLE);
                    missing += (state & SPLIT) != 0 ? shares : Math.min(1, shares);
                }
            }
        }
        assertThat(missing)
                .as("items that never came, against evictions and lost dead letters")
                .isBetween(allInDoubt ? 0 : dropped - itemsInDoubt, dropped + Math.min(dropped, splitsInDoubt));
        return new Totals(total, dropped, handedBack);
    }

    private int indexOf(Item item) {
        return item.producer * quota + item.number;
    }

    private void fail(String what) {
        failures.accept(new AssertionError(what));
    }
}
