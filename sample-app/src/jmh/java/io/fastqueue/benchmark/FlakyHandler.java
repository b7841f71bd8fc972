package io.fastqueue.benchmark;

import io.fastqueue.worker.Handler;
import java.time.Duration;

/**
 * Fails its first call for one element in ten, spread over all keys. A {@link Message} has no room for a flag, so one
 * that has failed carries the complement of its number until its retry.
 */
record FlakyHandler(Tallies tallies) implements Handler<Message> {

    static final Duration BACKOFF = Duration.ofMillis(2);

    /** The multiplier of Fibonacci hashing. */
    private static final long SCRAMBLER = 0x9E3779B97F4A7C15L;

    /** Returns a message's key, which is the same before and after its failure. */
    static Integer key(Message message) {
        long number = message.number;
        return SchedulerBenchmark.key(number < 0 ? ~number : number);
    }

    @Override
    public void handle(Message message) {
        long number = message.number;
        if (number < 0) {
            message.number = ~number;
        } else if (((number * SCRAMBLER) >>> 32) % 10 == 0) {
            message.number = ~number;
            throw new Unavailable();
        }
        tallies.own().consume(message);
    }

    /** The failure, which has no stack trace. */
    @SuppressWarnings("serial")
    static final class Unavailable extends RuntimeException {
        Unavailable() {
            super("Try again", null, false, false);
        }
    }
}
