package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.disk.InDoubtException;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills a webhook service that has transactions, retries and branches. One of its tenants is away until the last start. Some
 * hooks fail at their first attempts, and some at all. The service checks each call, and ends at the first that is wrong.
 */
@SuppressWarnings("EnumOrdinal") // the ledger lasts for one test
class TenantKillTest {
    private static final int TENANTS = 7;
    private static final int AWAY = 0;
    private static final int MAX_ATTEMPTS = 3;

    @TempDir
    Path scratch;

    private static int failuresOf(int hook) {
        return hook % 11 != 0 ? 0 : hook % 1111 == 0 ? MAX_ATTEMPTS : hook / 11 % MAX_ATTEMPTS;
    }

    private static boolean isPoison(int hook) {
        return failuresOf(hook) == MAX_ATTEMPTS;
    }

    private static int numberOf(Object text) {
        return Integer.parseInt(((String) text).substring(0, 8));
    }

    /** What is noted of a hook. All but the last two are 0 or 1. */
    private enum Fact {
        PREPARED,
        /** Its transaction has committed, or its plain push has begun. */
        COMMITTED,
        QUEUED,
        SENT,
        ARCHIVED,
        AUDITED,
        LATEST_ATTEMPT,
        START_OF_LATEST_ATTEMPT
    }

    /** A mapped file, which outlives the process. */
    private record Ledger(ByteBuffer bytes) {
        static final int MAX_HOOKS = 4 << 20;
        private static final int FACTS = 8;

        Ledger(Path file) throws IOException {
            this(Device.REAL.map(file, FACTS * (MAX_HOOKS + 1)));
        }

        /** Returns how many hooks have got their number. */
        int hooks() {
            return bytes.getInt(0);
        }

        List<Integer> newHooks(int count) {
            int from = hooks();
            bytes.putInt(0, from + count);
            return IntStream.range(from, from + count).boxed().toList();
        }

        int get(int hook, Fact fact) {
            return bytes.get(FACTS * (hook + 1) + fact.ordinal());
        }

        void set(int hook, Fact fact, int value) {
            bytes.put(FACTS * (hook + 1) + fact.ordinal(), (byte) value);
        }

        boolean has(int hook, Fact fact) {
            return get(hook, fact) != 0;
        }

        void note(List<Integer> hooks, Fact fact) {
            hooks.forEach(hook -> set(hook, fact, 1));
        }

        int[] where(IntPredicate test) {
            return IntStream.range(0, hooks()).filter(test).toArray();
        }
    }

    static final class Service implements Transactions {
        private final Ledger ledger;
        private final int start;
        private final boolean isLast;
        private final int[][] latestOfTenant = new int[Fact.values().length][TENANTS];
        private Transaction transaction;

        private Service(Ledger ledger, int start, boolean isLast) {
            this.ledger = ledger;
            this.start = start;
            this.isLast = isLast;
            Arrays.stream(latestOfTenant).forEach(latest -> Arrays.fill(latest, -1));
        }

        /** Takes the directory, the ledger, the number of this start, and whether it is the last. */
        public static void main(String[] arguments) throws Exception {
            Ledger ledger = new Ledger(Path.of(arguments[1]));
            new Service(ledger, Integer.parseInt(arguments[2]), Boolean.parseBoolean(arguments[3]))
                    .run(open(Path.of(arguments[0])));
        }

        private void run(DiskQueue<String> queue) throws InterruptedException {
            BackedQueue.applyRules(
                    (BackedQueue) queue,
                    new ProducerRules(this, () -> true, (items, inDoubt, kept) -> fail(items + " were not taken")));
            Retry retry = new Retry(MAX_ATTEMPTS, Duration.ofNanos(100_000), Duration.ofMillis(1));
            Pipeline pipeline = Pipeline.from("q", queue)
                    .map(
                            "send",
                            this::send,
                            stage -> stage.workers(3)
                                    .key(text -> numberOf(text) % TENANTS)
                                    .retry(retry))
                    .branch(side -> side.sinkBatch(
                            "archive",
                            batch -> batch.forEach(text -> finish(numberOf(text), Fact.ARCHIVED)),
                            stage -> stage.batchSize(100).linger(Duration.ofMillis(20))))
                    .sink("audit", text -> finish(numberOf(text), Fact.AUDITED));
            pipeline.start();
            ProcessHandle parent = ProcessHandle.current().parent().orElseThrow();
            for (Random random = new Random(start); !isLast && parent.isAlive(); ) {
                push(queue, ledger.newHooks(1 + random.nextInt(8)), random);
            }
            if (!pipeline.awaitIdle(Duration.ofSeconds(50))) {
                fail("The backlog is stuck");
            }
            pipeline.stop(Duration.ofSeconds(5));
            queue.shutdown();
        }

        private void push(DiskQueue<String> queue, List<Integer> hooks, Random random) {
            Transaction open = random.nextBoolean() ? new Transaction() : null;
            if (open == null) {
                ledger.note(hooks, Fact.COMMITTED);
            }
            transaction = open;
            if (queue.tryPushBulk(hooks.stream().map(Disks::text).toList()) < hooks.size()) {
                fail(hooks + " were refused");
            }
            if (open != null) {
                ledger.note(hooks, Fact.PREPARED);
                open.prepare();
                if (random.nextInt(4) == 0) {
                    open.rollBackTo(0);
                    return;
                }
                ledger.note(hooks, Fact.COMMITTED);
                LockSupport.parkNanos(1_000_000); // the database's answer is on its way
                open.commit();
            }
            ledger.note(hooks, Fact.QUEUED);
        }

        private String send(String text) throws IOException {
            int hook = numberOf(text);
            if (!ledger.has(hook, Fact.COMMITTED) || !text.equals(Disks.text(hook))) {
                fail(text + " was never committed");
            }
            checkThatItIsNext(hook, Fact.SENT);
            if (hook % TENANTS == AWAY && !isLast) {
                throw new RetryLaterException(Duration.ofMillis(50));
            }
            int attempt = Retry.currentAttempt();
            int latest = ledger.get(hook, Fact.LATEST_ATTEMPT);
            boolean wasCutShort = attempt == latest && ledger.get(hook, Fact.START_OF_LATEST_ATTEMPT) < start;
            if (attempt > MAX_ATTEMPTS || (attempt != latest + 1 && !wasCutShort)) {
                fail("Hook " + hook + " had attempt " + attempt + " after " + latest);
            }
            ledger.set(hook, Fact.LATEST_ATTEMPT, attempt);
            ledger.set(hook, Fact.START_OF_LATEST_ATTEMPT, start);
            if (attempt <= failuresOf(hook)) {
                throw new IOException("planned");
            }
            finish(hook, Fact.SENT);
            return text;
        }

        /** A hook may come again after a kill, but each process has a tenant's hooks in order, and passes none over. */
        private void checkThatItIsNext(int hook, Fact step) {
            int before = hook - TENANTS;
            while (before >= 0 && !ledger.has(before, Fact.QUEUED)) {
                before -= TENANTS;
            }
            if (before >= 0 && !ledger.has(before, step) && !hasFailedForGood(before)) {
                fail("Hook " + hook + " has passed " + before + ", which is not " + step);
            }
            if (hook <= latestOfTenant[step.ordinal()][hook % TENANTS]) {
                fail("Hook " + hook + " is " + step + " twice, or after a later one");
            }
        }

        private boolean hasFailedForGood(int hook) {
            return isPoison(hook) && ledger.get(hook, Fact.LATEST_ATTEMPT) == MAX_ATTEMPTS;
        }

        private void finish(int hook, Fact step) {
            checkThatItIsNext(hook, step);
            latestOfTenant[step.ordinal()][hook % TENANTS] = hook;
            ledger.set(hook, step, 1);
        }

        private static void fail(String why) {
            System.out.println(why);
            Runtime.getRuntime().halt(1);
        }

        @Override
        public boolean mayBeActive() {
            return transaction != null;
        }

        @Override
        public Transaction current() {
            return transaction;
        }
    }

    private static DiskQueue<String> open(Path directory) {
        return new SmallDevice(64 << 10).open(QueueBuilder.<String>named("q").capacity(1 << 20), directory);
    }

    @Test
    void twoKillsKeepOrderAndAttemptsAndStopNoHealthyTenant() throws Exception {
        killAndCheck(2);
    }

    @Test
    @Tag("long")
    @Timeout(value = 5, unit = TimeUnit.MINUTES)
    void soDoFifteenKills() throws Exception {
        killAndCheck(15);
    }

    private void killAndCheck(int kills) throws Exception {
        Path directory = scratch.resolve("queues");
        Path file = Files.createFile(scratch.resolve("ledger"));
        Path output = scratch.resolve("output");
        Ledger ledger = new Ledger(file);
        Random random = new Random(kills);
        for (int start = 1; start <= kills; start++) {
            int firstNew = ledger.hooks();
            int wanted = 100 + random.nextInt(3000);
            Process service = Disks.start(output, "64m", Service.class, directory, file, start, false);
            try {
                eventually()
                        .alias("the healthy tenants get new hooks")
                        .until(() -> !service.isAlive()
                                || ledger.where(hook -> hook >= firstNew && ledger.has(hook, Fact.AUDITED)).length
                                        >= wanted);
                assertThat(service.isAlive()).as(Files.readString(output)).isTrue();
            } finally {
                service.destroyForcibly().waitFor();
            }
        }
        Disks.run(scratch, "64m", Service.class, directory, file, kills + 1, true);

        DiskQueue<String> queue = open(directory);
        try {
            assertThat(queue.size()).isZero();
            assertThat(directory.resolve("q/damaged")).doesNotExist();
            assertNothingIsLost(ledger, queue.deadLetters().list());
        } finally {
            queue.shutdown();
        }
    }

    private static void assertNothingIsLost(Ledger ledger, List<DeadLetter<Object>> deadLetters) {
        Set<Integer> inDoubt = new HashSet<>();
        Set<Integer> failed = new HashSet<>();
        for (DeadLetter<Object> letter : deadLetters) {
            int hook = numberOf(letter.element());
            if (RecordedException.classNameOf(letter.error()).equals(InDoubtException.class.getName())) {
                assertThat(ledger.has(hook, Fact.PREPARED))
                        .as("%s had a transaction", hook)
                        .isTrue();
                inDoubt.add(hook);
            } else {
                assertThat(isPoison(hook))
                        .as("%s has only waited: %s", hook, letter.error())
                        .isTrue();
                assertThat(letter.attempts()).isEqualTo(MAX_ATTEMPTS);
                failed.add(hook);
            }
        }
        IntPredicate delivered =
                hook -> failed.contains(hook) || (ledger.has(hook, Fact.ARCHIVED) && ledger.has(hook, Fact.AUDITED));
        assertThat(ledger.where(hook -> ledger.has(hook, Fact.QUEUED) && !delivered.test(hook)))
                .as("lost from the queue")
                .isEmpty();
        assertThat(ledger.where(hook -> ledger.has(hook, Fact.PREPARED)
                        && ledger.has(hook, Fact.COMMITTED)
                        && !delivered.test(hook)
                        && !inDoubt.contains(hook)))
                .as("lost after the commit")
                .isEmpty();
        System.out.println(ledger.hooks() + " hooks, " + failed.size() + " failed, " + inDoubt.size() + " in doubt");
    }
}
