package io.fastqueue.benchmark;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * The three stages of every pipeline. The first two each change the element and the last undoes both, so the checksum
 * shows a stage that was skipped.
 *
 * @param firstTokens the {@link Work} of the first stage
 * @param middleTokens that of the second
 * @param blockNanos how long the second also sleeps
 * @param workers the threads of the second
 * @param sink what the last, which has one thread, does with each element
 */
record Stages(long firstTokens, long middleTokens, long blockNanos, int workers, Consumer<Message> sink) {

    Message first(Message message) {
        Work.spend(firstTokens);
        message.number += 1;
        return message;
    }

    Message middle(Message message) {
        Work.spend(middleTokens);
        if (blockNanos > 0) {
            block();
        }
        message.number += 2;
        return message;
    }

    void last(Message message) {
        message.number -= 3;
        sink.accept(message);
    }

    /** A park may end early, on a permit that the contender's own signalling left. */
    private void block() {
        long end = System.nanoTime() + blockNanos;
        for (long left = blockNanos; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }
}
