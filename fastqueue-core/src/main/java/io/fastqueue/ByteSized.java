package io.fastqueue;

/** An element that knows its own size, so that a byte limit needs no size function for it. */
@FunctionalInterface
public interface ByteSized {

    /**
     * Returns the size to charge against a queue's byte budget.
     *
     * @return a number of bytes, never negative
     */
    long byteSize();
}
