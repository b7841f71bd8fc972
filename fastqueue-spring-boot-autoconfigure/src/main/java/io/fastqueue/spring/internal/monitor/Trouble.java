package io.fastqueue.spring.internal.monitor;

/**
 * Something that is wrong with a queue, or with its listener or pipeline. Both texts are whole sentences, and quote neither
 * an element nor an exception's message.
 *
 * @param cause what is wrong, and why
 * @param remedy what to change
 */
public record Trouble(Kind kind, String cause, String remedy) {

    /** The kinds of trouble, gravest first. */
    public enum Kind {
        /** A worker's thread has ended. */
        DEAD,
        /** The disk or the broker fails. */
        STORAGE,
        /** The consumer takes no more, since its dead letters fill their store. */
        BLOCKED,
        /** Pushes are refused. */
        REFUSING,
        /** The oldest elements are dropped. */
        EVICTING,
        /** Most calls throw. */
        FAILING,
        /** A call does not return. */
        STUCK,
        /** Elements that wait for a retry or behind their key fill a bound, which keeps the others from idle workers. */
        SATURATED,
        /** Most of the capacity is used. */
        FULL_SLOTS,
        /** Most of the byte budget is used. */
        FULL_BYTES,
        /** Elements wait for long. */
        BEHIND;

        /** Returns whether it makes the health DOWN. The others are back-pressure, or may pass by themselves. */
        public boolean isDown() {
            return this == DEAD || this == STORAGE || this == BLOCKED;
        }
    }
}
