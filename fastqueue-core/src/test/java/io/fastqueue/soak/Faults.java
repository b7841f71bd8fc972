package io.fastqueue.soak;

import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/** Trouble that strikes many items for some milliseconds: an outage fails every call, and a stuck key holds its own. */
final class Faults {

    private static final int OUTAGE = -1;

    /** @param key the stuck key, or {@link #OUTAGE} */
    private record Fault(int key, int keys, long endsAt) {}

    private volatile Fault current;

    void beginOutage(SplittableRandom random) {
        current = new Fault(OUTAGE, 1, soon(random));
    }

    void stickOneOf(int keys, SplittableRandom random) {
        current = new Fault(random.nextInt(keys), keys, soon(random));
    }

    private static long soon(SplittableRandom random) {
        return System.nanoTime() + TimeUnit.MICROSECONDS.toNanos(Dice.pick(random, 200, 1000, 3000, 15_000));
    }

    /** Fails or holds a call, if a fault applies to it. */
    void strike(List<Item> call) throws IOException, InterruptedException {
        Fault fault = current;
        if (fault == null) {
            return;
        }
        long left = fault.endsAt - System.nanoTime();
        if (left <= 0) {
            current = null;
        } else if (fault.key == OUTAGE) {
            throw new IOException("planned outage");
        } else if (call.stream().anyMatch(item -> item.number % fault.keys == fault.key)) {
            TimeUnit.NANOSECONDS.sleep(left);
        }
    }
}
