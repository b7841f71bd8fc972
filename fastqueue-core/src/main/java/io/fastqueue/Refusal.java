package io.fastqueue;

/** Why a push did not take an element. What a bulk push leaves counts under the reason that stopped it. */
public enum Refusal {
    /** Every slot was taken. */
    FULL,
    /** Too little of the byte budget was free. */
    BYTES,
    /** The element was larger than the whole byte budget. */
    OVERSIZED,
    /** The queue was closed. */
    CLOSED,

    /** A disk queue had no space for another file. */
    STORAGE,
    /** The element's key had as many elements waiting as one key may have. */
    KEY
}
