package io.fastqueue.internal;

/** A queue's rate limit, as workers pay it. A request for more than the burst counts as one for the burst. */
public interface TokenSource {

    /** Returns a source for a consumer that has no limit. */
    static TokenSource unlimited() {
        return new TokenSource() {
            private final Waiters waiters = new Waiters(() -> true, () -> 0, () -> 0);

            @Override
            public boolean isLimited() {
                return false;
            }

            @Override
            public int take(int count, boolean partly) {
                return count;
            }

            @Override
            public long delay(int count) {
                return 0;
            }

            @Override
            public Waiters waiters() {
                return waiters;
            }
        };
    }

    /** Returns whether there is a limit now. */
    boolean isLimited();

    /** Takes tokens and returns their number. If there are too few, it takes those if {@code partly}, or else none. */
    int take(int count, boolean partly);

    /** Returns the nanoseconds until the tokens are there. */
    long delay(int count);

    /** Returns the threads that have their elements and wait for tokens alone. A change of the limit wakes them. */
    Waiters waiters();
}
