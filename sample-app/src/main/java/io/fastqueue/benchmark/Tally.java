package io.fastqueue.benchmark;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * What one thread does to each element, and its count of them. Only that thread writes here, with ordinary store
 * instructions. Every field is a {@code long}, so HotSpot keeps their order and the padding keeps other objects off
 * their cache line.
 */
final class Tally {

    private static final int CACHE_LINE = 64;
    private static final VarHandle PRODUCED = counter("produced");
    private static final VarHandle DELIVERED = counter("delivered");

    long a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, aa, ab, ac, ad, ae, af;
    private final long payloadBytes;
    private final long producerTokens;
    private final long consumerTokens;
    private long produced;
    private long delivered;
    private long balance;
    long z0, z1, z2, z3, z4, z5, z6, z7, z8, z9, za, zb, zc, zd, ze, zf;

    /** Takes the size of each payload, and the {@link Work} per element on each side. */
    Tally(int payloadBytes, long producerTokens, long consumerTokens) {
        this.payloadBytes = payloadBytes;
        this.producerTokens = producerTokens;
        this.consumerTokens = consumerTokens;
    }

    private static VarHandle counter(String field) {
        try {
            return MethodHandles.lookup().findVarHandle(Tally.class, field, long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(field, e);
        }
    }

    /** Allocates the next element. */
    Message produce() {
        return produce(produced);
    }

    /** Allocates an element that carries {@code number}. */
    Message produce(long number) {
        Work.spend(producerTokens);
        balance += number;
        PRODUCED.setOpaque(this, produced + 1);
        return new Message(number, (int) payloadBytes);
    }

    /** Reads an element, and every cache line of its payload. */
    void consume(Message message) {
        long read = message.number;
        byte[] payload = message.payload;
        if (payload != null) {
            for (int i = 0; i < payload.length; i += CACHE_LINE) {
                read += payload[i];
            }
        }
        Work.spend(consumerTokens);
        balance -= read;
        DELIVERED.setRelease(this, delivered + 1);
    }

    /** Returns the elements made so far. Any thread may ask. */
    long produced() {
        return (long) PRODUCED.getOpaque(this);
    }

    /** Returns the elements read so far. Any thread may ask. */
    long delivered() {
        return (long) DELIVERED.getAcquire(this);
    }

    /** Returns the sum of the numbers made less the sum of those read, once the traffic has ended. */
    long balance() {
        return balance;
    }
}
