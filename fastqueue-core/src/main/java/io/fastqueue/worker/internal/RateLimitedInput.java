package io.fastqueue.worker.internal;

import io.fastqueue.internal.Holds;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.RateLimiter;

/**
 * An input under its stage's own rate limit, which applies on top of any that the input has. Elements that lack a token
 * stay in the input, so a stall adds nothing to the burst.
 */
final class RateLimitedInput implements Input {
    private final Input input;
    private final RateLimiter limiter;
    private final TokenSource tokens;

    RateLimitedInput(Input input, RateLimiter limiter) {
        this.input = input;
        this.limiter = limiter;
        this.tokens = new BothLimits(input.tokens());
    }

    @Override
    public void fill(Batch batch, int max, long maxBytes, boolean metered) {
        if (!metered) {
            input.fill(batch, max, maxBytes, false);
            return;
        }
        int available = input.available(max);
        int paid = available == 0 ? 0 : (int) limiter.tryAcquireUpTo(available);
        if (paid > 0) {
            input.fill(batch, paid, maxBytes, true);
            refund(paid - batch.size);
        }
    }

    private void refund(int unused) {
        if (unused > 0) {
            limiter.refund(unused);
        }
    }

    @Override
    public long delay(int count) {
        long delay = input.delay(count);
        return delay == Waiters.FOREVER
                ? delay
                : Math.max(delay, untilTokens(count == 1 ? 1 : Math.max(1, Math.min(count, input.depth()))));
    }

    /** Returns whether elements wait, and the bucket has too few tokens for them. */
    boolean isThrottled() {
        int waiting = depth();
        return waiting > 0 && untilTokens(waiting) > 0;
    }

    private long untilTokens(int count) {
        return Math.min(limiter.nanosUntil(atMostABurst(count)), Waiters.FOREVER - 1);
    }

    private int atMostABurst(int count) {
        return (int) Math.min(count, limiter.burst());
    }

    @Override
    public TokenSource tokens() {
        return tokens;
    }

    @Override
    public int available(int max) {
        return input.available(max);
    }

    @Override
    public Waiters waiters() {
        return input.waiters();
    }

    @Override
    public Holds holds() {
        return input.holds();
    }

    @Override
    public int depth() {
        return input.depth();
    }

    @Override
    public int capacity() {
        return input.capacity();
    }

    @Override
    public void drainTo(Batch batch) {
        input.drainTo(batch);
    }

    private final class BothLimits implements TokenSource {
        private final TokenSource ofInput;

        BothLimits(TokenSource ofInput) {
            this.ofInput = ofInput;
        }

        @Override
        public boolean isLimited() {
            return true;
        }

        @Override
        public int take(int count, boolean partly) {
            int wanted = atMostABurst(count);
            if (wanted == 0) {
                return 0;
            }
            int paid = partly ? (int) limiter.tryAcquireUpTo(wanted) : limiter.tryAcquire(wanted) ? wanted : 0;
            int granted = paid == 0 ? 0 : ofInput.take(partly ? paid : count, partly);
            if (partly || granted == 0) {
                refund(paid - granted);
            }
            return granted;
        }

        @Override
        public long delay(int count) {
            return Math.max(ofInput.delay(count), untilTokens(count));
        }

        @Override
        public Waiters waiters() {
            return ofInput.waiters();
        }
    }
}
