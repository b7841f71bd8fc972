package io.fastqueue.soak;

import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;

/**
 * The receivers of a {@link DiskRound}'s webhooks, which check each call. One tenant is away until it is called back. Some
 * hooks fail at their first attempts, and some at all.
 */
final class Tenants {

    static final int MAX_HOOKS = 4000;

    private static final int COUNT = 7;
    private static final int AWAY = 0;

    /** An element. They are pushed in the order of their numbers. */
    record Hook(int number) {
        int tenant() {
            return number % COUNT;
        }

        /** Returns how many of its attempts fail. */
        int failures() {
            return number % 11 == 0 ? number / 11 % (Dice.MAX_ATTEMPTS + 1) : 0;
        }

        boolean isPoison() {
            return failures() == Dice.MAX_ATTEMPTS;
        }
    }

    private final boolean sharedOutcomes;
    private final Consumer<Throwable> failures;
    private final BitSet committed = new BitSet();
    private final Branch sent = new Branch("sent");
    private final Branch archived = new Branch("archived");

    /** For each hook, its latest attempt that failed, and how many stops had been made by then. */
    private final int[] failedAttempt = new int[MAX_HOOKS];

    private final int[] stopsAtFailure = new int[MAX_HOOKS];
    private int stops;
    private boolean away = true;

    /** @param sharedOutcomes whether hooks share their attempts, and their repeats after a stop, with a whole batch */
    Tenants(boolean sharedOutcomes, Consumer<Throwable> failures) {
        this.sharedOutcomes = sharedOutcomes;
        this.failures = failures;
    }

    /** Says that the hooks in a range are about to be committed. */
    synchronized void expect(int from, int to) {
        committed.set(from, to);
    }

    /** Says that the consumer has been stopped, and its threads have ended. */
    synchronized void stopped() {
        stops++;
    }

    synchronized void callBack() {
        away = false;
    }

    synchronized void send(Hook hook) throws IOException {
        int attempt = Retry.currentAttempt();
        checkAttempt(hook, attempt);
        if (away && hook.tenant() == AWAY) {
            throw new RetryLaterException(Duration.ofMillis(1 + hook.number % 20));
        }
        if (attempt <= hook.failures()) {
            failedAttempt[hook.number] = attempt;
            stopsAtFailure[hook.number] = stops;
            throw new IOException("planned");
        }
        sent.add(hook);
    }

    /** An attempt that fails as a stop comes may not count. */
    private void checkAttempt(Hook hook, int attempt) {
        int failed = failedAttempt[hook.number];
        boolean follows = attempt == failed + 1 || (attempt == failed && stops > stopsAtFailure[hook.number]);
        check(
                attempt <= Dice.MAX_ATTEMPTS && (follows || sharedOutcomes),
                hook,
                "had attempt " + attempt + " after " + failed);
    }

    synchronized void archive(Hook hook) {
        archived.add(hook);
    }

    /** Returns the hooks that could have been sent by now, and have not. */
    synchronized List<Hook> unsent() {
        return sent.missing().stream()
                .filter(hook -> !hook.isPoison() && !(away && hook.tenant() == AWAY))
                .toList();
    }

    synchronized List<Hook> unarchived() {
        return archived.missing();
    }

    synchronized List<Hook> committed() {
        return committed.stream().mapToObj(Hook::new).toList();
    }

    private void check(boolean holds, Hook hook, String otherwise) {
        if (!holds) {
            failures.accept(new AssertionError(hook + " " + otherwise + ", with " + stops + " stops so far"));
        }
    }

    /** What one sink has finished with. */
    private final class Branch {
        private final String verb;
        private final BitSet finished = new BitSet();
        private final int[] latestOfTenant = new int[COUNT];
        private final int[] stopsAtFinish = new int[MAX_HOOKS];

        Branch(String verb) {
            this.verb = verb;
            Arrays.fill(latestOfTenant, -1);
        }

        /** A stop may take the call that has just returned as cut short, so a tenant's latest hook can come again. */
        void add(Hook hook) {
            int latest = latestOfTenant[hook.tenant()];
            check(committed.get(hook.number), hook, "was " + verb + " without a commit");
            if (finished.get(hook.number)) {
                boolean afterStop = stops > stopsAtFinish[hook.number];
                check(afterStop && (sharedOutcomes || hook.number == latest), hook, "was " + verb + " twice");
            } else {
                check(hook.number > latest, hook, "was " + verb + " after hook " + latest);
                latestOfTenant[hook.tenant()] = hook.number;
            }
            finished.set(hook.number);
            stopsAtFinish[hook.number] = stops;
        }

        List<Hook> missing() {
            return committed().stream()
                    .filter(hook -> !finished.get(hook.number))
                    .toList();
        }
    }
}
