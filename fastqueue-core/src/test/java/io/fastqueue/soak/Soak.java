package io.fastqueue.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.logging.Logger;
import java.util.stream.IntStream;

/**
 * Drives queues, listeners and pipelines of random settings through short rounds of disturbed traffic, and balances a
 * {@link Ledger} after each. Most rounds get a new {@link Rig}. The others go to residents, which are never closed or
 * stopped, so that whatever they leak adds up. Now and then a {@link DiskRound} comes in between.
 *
 * <p>Progress goes to standard error and a failure to standard output. {@link SoakTest} lists the options.
 */
public final class Soak {

    static final long SECONDS = Long.getLong("soak.seconds", 4);

    /** A round takes milliseconds, so one that takes this long hangs. */
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final long SEED = Long.getLong("soak.seed", 1);
    private static final long REPORT_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long HEAP_SLACK = 4 << 20;
    private static final int RESIDENTS = 2 * Rig.Kind.values().length;
    private static final int ROUNDS_PER_DISK_ROUND = 7;

    private final Path directory;
    private final SplittableRandom seeds = new SplittableRandom(SEED);
    private final Threads threads = new Threads(Boolean.getBoolean("soak.virtual"));
    private final Logger workerLog = Logger.getLogger("io.fastqueue.worker");
    private final long start = System.nanoTime();
    private final List<Rig> residents;
    private Ledger.Totals totals = Ledger.Totals.ZERO;
    private int rounds;

    private Soak(Path directory) throws ReflectiveOperationException {
        this.directory = directory;
        residents = IntStream.range(0, RESIDENTS).mapToObj(n -> newRig(n, true)).toList();
        workerLog.setFilter(line -> {
            if (line.getMessage().contains("outside a handler")) {
                threads.fail(new AssertionError(line.getMessage(), line.getThrown()));
            }
            return false;
        });
    }

    /** Takes the directory for the disk queue. */
    public static void main(String[] args) {
        try {
            new Soak(Path.of(args[0])).run();
        } catch (Throwable failure) {
            failure.printStackTrace(System.out);
            System.exit(1);
        }
    }

    private void run() throws InterruptedException {
        for (Rig resident : residents) {
            play(resident);
        }
        playOnDisk();
        long baseline = liveHeap();
        long end = start + TimeUnit.SECONDS.toNanos(SECONDS);
        do {
            long report = System.nanoTime() + Math.min(REPORT_NANOS, end - System.nanoTime());
            do {
                play(rounds % 4 == 0 ? residents.get(rounds / 4 % RESIDENTS) : newRig(seeds.nextInt(1 << 16), false));
                if (rounds % ROUNDS_PER_DISK_ROUND == 0) {
                    playOnDisk();
                }
            } while (System.nanoTime() - report < 0);
            long heap = liveHeap();
            report(heap);
            assertThat(heap).as("live heap, which began at %d", baseline).isLessThan(baseline + HEAP_SLACK);
        } while (System.nanoTime() - end < 0);
        System.err.println("soak: passed with seed " + SEED + " on JDK "
                + Runtime.version().feature());
    }

    private Rig newRig(int number, boolean resident) {
        List<Rig.Kind> kinds = List.of(Rig.Kind.values());
        return new Rig(kinds.get(number % kinds.size()), resident, seeds.split(), threads);
    }

    private void play(Rig rig) throws InterruptedException {
        Round round = new Round(rig, rounds++, seeds.split(), threads);
        watch(round, round::play);
    }

    private void playOnDisk() throws InterruptedException {
        DiskRound round = new DiskRound(directory, rounds++, seeds.split(), threads);
        watch(round, round::play);
    }

    /** Plays a round on another thread, and is its watchdog. */
    private void watch(Object round, Callable<Ledger.Totals> play) throws InterruptedException {
        CompletableFuture<Ledger.Totals> outcome = threads.direct(play);
        try {
            totals = totals.plus(outcome.get(PATIENCE.toSeconds(), TimeUnit.SECONDS));
        } catch (TimeoutException e) {
            throw new AssertionError("Seed " + SEED + " hangs in " + round + threads.dump(), e);
        } catch (ExecutionException e) {
            throw new AssertionError("Seed " + SEED + " fails in " + round, e.getCause());
        }
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private void report(long heap) {
        double seconds = (System.nanoTime() - start) / 1e9;
        System.err.printf(
                "soak: %.0f s, %,d rounds, %,d elements (%.1f million/s), of which %,d dropped by policy and %,d handed"
                        + " back; live heap %,d KB%n",
                seconds,
                rounds,
                totals.accepted(),
                totals.accepted() / seconds / 1e6,
                totals.dropped(),
                totals.handedBack(),
                heap >> 10);
    }
}
