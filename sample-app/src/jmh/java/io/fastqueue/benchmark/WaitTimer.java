package io.fastqueue.benchmark;

import java.util.function.Consumer;
import org.HdrHistogram.Recorder;

/**
 * A handler that counts every element, and records the wait of those that carry a time. The others carry a negative
 * number, and cost it neither a look at the clock nor a write to memory that workers share.
 */
record WaitTimer(Tallies tallies, Recorder waits) implements Consumer<Message> {

    /** Times are counted from here, so that none is negative. */
    private static final long ORIGIN = System.nanoTime();

    static long now() {
        return System.nanoTime() - ORIGIN;
    }

    /** Allocates an element whose wait is not recorded. */
    static Message untimed(Tally tally) {
        return tally.produce(~tally.produced());
    }

    @Override
    public void accept(Message message) {
        if (message.number >= 0) {
            waits.recordValue(now() - message.number);
        }
        tallies.own().consume(message);
    }
}
