package io.fastqueue.spring.internal.properties;

/** The values of a queue's {@code implementation} key. */
public enum QueueKind {
    /** In memory, lock-free. */
    CQUEUE,
    /** In memory, with locks. */
    STDQUEUE,
    /** In a folder. */
    DISK,
    /** In the application's database. */
    JDBC,
    /** On a Kafka topic. */
    KAFKA;

    /** Returns whether the elements are stored outside the JVM. */
    public boolean isDurable() {
        return this != CQUEUE && this != STDQUEUE;
    }
}
