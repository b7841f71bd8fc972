package io.fastqueue.soak;

import static io.fastqueue.soak.Dice.oneIn;

import io.fastqueue.testing.Call;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;

/** An element, which carries the mischief that user code gets up to with it. Its fields are plain on purpose. */
final class Item {

    /** The shares of an item that has not been split. */
    static final int WHOLE = 0b11;

    private static final int RARELY = 4096;

    private enum Mischief {
        EXCEPTION,
        ERROR,
        POISON,
        RETRY_LATER,
        HANG,
        SLEEP,
        SET_INTERRUPT,
        THROWING_KEY,
        THROWING_SIZE,
        NEGATIVE_SIZE,
        HUGE_SIZE
    }

    /** What every call with a poison item throws. */
    static final class Poison extends Exception {
        private static final long serialVersionUID = 1L;
    }

    final int producer;
    final int number;
    final int shares;

    /** Whether it has been a dead letter, and so has lost its place in the order. */
    boolean replayed;

    /** Whether a call that has settled it may have been taken as cut short. */
    boolean inDoubt;

    boolean recovered;

    private Mischief mischief;
    private int callsUntilMischief;
    private int repeats;

    Item(int producer, int number, SplittableRandom random) {
        this(producer, number, WHOLE);
        if (oneIn(RARELY, random)) {
            mischief = Dice.any(Mischief.values(), random);
            callsUntilMischief = oneIn(2, random) ? 0 : random.nextInt(4);
            repeats = mischief == Mischief.POISON ? Integer.MAX_VALUE : random.nextInt(1, 4);
        }
    }

    private Item(int producer, int number, int shares) {
        this.producer = producer;
        this.number = number;
        this.shares = shares;
    }

    List<Item> halves() {
        List<Item> halves = List.of(new Item(producer, number, 0b01), new Item(producer, number, 0b10));
        halves.forEach(half -> half.replayed = replayed);
        return halves;
    }

    long size() {
        if (mischief == Mischief.THROWING_SIZE) {
            throw new IllegalArgumentException("The size function throws as planned");
        }
        return mischief == Mischief.NEGATIVE_SIZE ? -1 : mischief == Mischief.HUGE_SIZE ? 5000 : number % 16;
    }

    /** Throws an exception again unless it is what a push makes of a bad {@link #size}. */
    static void requirePlanned(IllegalArgumentException thrown) {
        if (!String.valueOf(thrown.getMessage()).startsWith("The size function")) {
            throw thrown;
        }
    }

    int key(int keys) {
        if (mischief == Mischief.THROWING_KEY) {
            mischief = null;
            throw new IllegalStateException("planned");
        }
        return number % keys;
    }

    /** Begins a call with this item, which hangs only if it is {@code timed}. */
    void call(boolean timed) throws Exception {
        if (mischief != null && callsUntilMischief-- <= 0 && repeats-- > 0) {
            misbehave(timed);
        }
    }

    private void misbehave(boolean timed) throws Exception {
        switch (mischief) {
            case EXCEPTION -> throw new IOException("planned");
            case POISON -> throw new Poison();
            case RETRY_LATER -> throw new RetryLaterException(Duration.ofNanos(number % 4 * 200_000L));
            case HANG -> Thread.sleep(timed ? Call.FOREVER.toMillis() : 0);
            case ERROR -> throw new StackOverflowError("planned");
            case SLEEP -> Thread.sleep(number % 8 == 0 ? 1 : 0);
            case SET_INTERRUPT -> Thread.currentThread().interrupt();
            default -> {}
        }
    }

    @Override
    public String toString() {
        return "item " + number + " of producer " + producer;
    }
}
