package io.fastqueue.disk.internal;

import io.fastqueue.internal.backend.Acknowledgment.History;
import org.jspecify.annotations.Nullable;

/**
 * What a record remembers of its deliveries, for the next one. Notes that are torn or damaged fit no stage and no set of
 * stages, so at worst an element is tried early, or by a branch that had finished with it.
 *
 * @param retry the due time of the latest retry, and the attempts before it
 * @param check a hash of that and of the name of the stage that is to retry
 * @param remainingStages the key in {@link StageSets} of the stages that have yet to finish, or 0 for all
 */
record Notes(long retry, int check, int remainingStages) {
    static final Notes NONE = new Notes(0, 0, 0);

    private static final int ATTEMPT_BITS = 20;
    private static final int MAX_ATTEMPTS = (1 << ATTEMPT_BITS) - 1;
    private static final long MAX_MILLIS = -1L >>> ATTEMPT_BITS;

    /** Is added to the hash of a stage's name. The format keeps 0 for a due time that is no stage's: that of a delayed push. */
    private static final long OF_A_STAGE = 1L << Integer.SIZE;

    /** Returns those of an element that is pushed for later. */
    static Notes ofDelay(long dueAtMillis) {
        return new Notes(dueAtMillis << ATTEMPT_BITS, checkOf(0, dueAtMillis << ATTEMPT_BITS), 0);
    }

    /** Returns the time for which the element was pushed, or 0 if it was pushed for now or has had a retry since. */
    long delayedUntil() {
        return check != 0 && check == checkOf(0, retry) ? retry >>> ATTEMPT_BITS : 0;
    }

    Notes withRetry(String stage, int attempts, long dueAtMillis) {
        long next = Math.max(0, Math.min(dueAtMillis, MAX_MILLIS)) << ATTEMPT_BITS | Math.min(attempts, MAX_ATTEMPTS);
        return new Notes(next, checkOf(stage, next), remainingStages);
    }

    Notes withRemainingStages(int key) {
        return new Notes(retry, check, key);
    }

    @Nullable
    History historyIn(String stage, int crashes) {
        if (check != 0 && check == checkOf(stage, retry)) {
            return new History(crashes, (int) retry & MAX_ATTEMPTS, retry >>> ATTEMPT_BITS);
        }
        return crashes == 0 ? null : new History(crashes, 0, 0);
    }

    private static int checkOf(String stage, long retry) {
        return checkOf(OF_A_STAGE + Integer.toUnsignedLong(stage.hashCode()), retry);
    }

    private static int checkOf(long owner, long retry) {
        return (int) (SegmentFile.mix(owner, retry) >>> Integer.SIZE) | 1;
    }
}
