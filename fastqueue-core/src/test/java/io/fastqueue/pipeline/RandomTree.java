package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.ByteSized;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A stage of a random kind and random options, with the stages that follow it. What it makes of an item, and whether it fails or
 * dawdles, depends on the seed alone. It records its calls, so that {@link #accountFor} can replay the tree on one thread.
 */
final class RandomTree {

    private static final int KEYS = 5;
    private static final int MAX_PARTS = 3;
    private static final int ALWAYS = Integer.MAX_VALUE;
    private static final Comparator<Item> QUEUE_ORDER =
            Comparator.comparingInt(Item::number).thenComparingInt(Item::part);

    /** A part of the nth element that was pushed. */
    record Item(int number, int part) implements ByteSized {
        @Override
        public long byteSize() {
            return number % 97 == 0 ? 300 : (number + part) % 20;
        }

        int key() {
            return number % KEYS;
        }
    }

    private enum Kind {
        MAP,
        FILTER,
        FLAT_MAP,
        MAP_BATCH,
        SINK,
        SINK_BATCH
    }

    private enum Order {
        TOTAL,
        BY_KEY,
        NONE
    }

    final String name;

    private final long seed;
    private final Kind kind;
    private final int workers;
    private final boolean ordered;
    private final boolean keyed;
    private final int attempts;
    private final int batchSize;
    private final int linkCapacity;
    private final int lingerMicros;
    private final int burst;
    private final int burstPerKey;
    private final boolean hasOwnThreads;
    private final boolean fails;
    private final boolean changesPace;
    private final List<RandomTree> successors;

    private final List<Item> calls = Collections.synchronizedList(new ArrayList<>());
    private final Map<Item, Integer> tries = new ConcurrentHashMap<>();
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicInteger mostRunning = new AtomicInteger();

    // The model removes what it has accounted for.
    private final Set<Item> handled = new HashSet<>();
    private final Map<Item, Leftover.Kind> left = new HashMap<>();

    RandomTree(String name, int depth, SplittableRandom random) {
        this.name = name;
        this.seed = random.nextLong();
        boolean isSink = depth == 0 || random.nextInt(6) == 0;
        this.kind = isSink
                ? pick(random, Kind.SINK, Kind.SINK_BATCH)
                : pick(random, Kind.MAP, Kind.FILTER, Kind.FLAT_MAP, Kind.MAP_BATCH);
        this.workers = pick(random, 1, 1, 1, 2, 4);
        this.ordered = random.nextInt(6) > 0;
        this.keyed = random.nextInt(5) == 0;
        this.attempts = pick(random, 1, 2, 3);
        this.batchSize = pick(random, 1, 7, 64, 1024);
        this.linkCapacity = pick(random, 1, 5, 64, 8192, 8192);
        this.lingerMicros = takesBatches() ? pick(random, 0, 0, 100) : 0;
        this.burst = pick(random, 0, 0, 0, 0, 8, 100);
        this.burstPerKey = keyed ? pick(random, 0, 0, 3, 50) : 0;
        this.hasOwnThreads = random.nextInt(8) == 0;
        this.fails = random.nextBoolean();
        this.changesPace = random.nextInt(3) == 0;
        this.successors = IntStream.range(0, isSink ? 0 : pick(random, 1, 1, 2, 3))
                .mapToObj(line -> new RandomTree(name + "." + line, depth - 1, random))
                .toList();
    }

    @SafeVarargs
    static <V> V pick(SplittableRandom random, V... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private boolean takesBatches() {
        return kind == Kind.MAP_BATCH || kind == Kind.SINK_BATCH;
    }

    Stream<RandomTree> stages() {
        return Stream.concat(Stream.of(this), successors.stream().flatMap(RandomTree::stages));
    }

    /** Adds this stage and all that follow it. */
    Pipeline addTo(PipelineBuilder<Item> line, ThreadFactory threads) {
        return switch (kind) {
            case SINK -> line.sink(name, this::call, stage -> configure(stage, threads));
            case SINK_BATCH -> line.sinkBatch(name, this::callAll, stage -> configure(stage, threads));
            case MAP -> goOn(line.map(name, item -> call(item).get(0), stage -> configure(stage, threads)), threads);
            case FILTER ->
                goOn(line.filter(name, item -> !call(item).isEmpty(), stage -> configure(stage, threads)), threads);
            case FLAT_MAP -> goOn(line.flatMap(name, this::call, stage -> configure(stage, threads)), threads);
            case MAP_BATCH -> goOn(line.mapBatch(name, this::callAll, stage -> configure(stage, threads)), threads);
        };
    }

    private Pipeline goOn(PipelineBuilder<Item> line, ThreadFactory threads) {
        PipelineBuilder<Item> main = line;
        for (RandomTree side : successors.subList(1, successors.size())) {
            main = main.branch(branch -> side.addTo(branch, threads));
        }
        return successors.get(0).addTo(main, threads);
    }

    private void configure(StageOptions<Item> stage, ThreadFactory threads) {
        Duration backoff = Duration.ofNanos(20_000);
        stage.workers(workers)
                .ordered(ordered)
                .batchSize(batchSize)
                .linkCapacity(linkCapacity)
                .linger(Duration.ofNanos(1000L * lingerMicros))
                .rate(burst == 0 ? 0 : 200_000, burst)
                .ratePerKey(burstPerKey == 0 ? 0 : 100_000, burstPerKey)
                .retry(new Retry(attempts, backoff, backoff));
        if (keyed) {
            stage.key(Item::key);
        }
        if (hasOwnThreads) {
            stage.threadFactory(threads);
        }
    }

    private List<Item> call(Item item) throws IOException {
        return callAll(List.of(item));
    }

    private List<Item> callAll(List<Item> items) throws IOException {
        mostRunning.accumulateAndGet(running.incrementAndGet(), Math::max);
        try {
            for (Item item : items) {
                misbehave(item);
            }
            calls.addAll(items);
            return items.stream().flatMap(item -> resultsOf(item).stream()).toList();
        } finally {
            running.decrementAndGet();
        }
    }

    private void misbehave(Item item) throws IOException {
        int attempt = tries.merge(item, 1, Integer::sum);
        if (attempt <= failuresOf(item)) {
            throw new IOException("planned");
        }
        if (fails && attempt == 1 && roll(item, 200) == 4) {
            throw new RetryLaterException(Duration.ofNanos(50_000));
        }
        if (changesPace && attempt == 1 && roll(item, 500) == 5) {
            LockSupport.parkNanos(12_000_000); // long enough to end a portion, and to recall a lent seat
        } else if (changesPace && roll(new Item(item.number / 16, 0), 20) == 0) {
            LockSupport.parkNanos(1);
        }
    }

    /** Returns how many calls with an item fail. */
    private int failuresOf(Item item) {
        int roll = fails ? roll(item, 200) : ALWAYS;
        return roll == 0 ? ALWAYS : roll <= 3 ? roll : 0;
    }

    private List<Item> resultsOf(Item item) {
        return switch (kind) {
            case MAP -> List.of(new Item(item.number, item.part));
            case FILTER -> roll(item, 7) == 0 ? List.of() : List.of(item);
            case FLAT_MAP, MAP_BATCH ->
                IntStream.range(0, roll(item, MAX_PARTS))
                        .mapToObj(part -> new Item(item.number, item.part * MAX_PARTS + part))
                        .toList();
            case SINK, SINK_BATCH -> List.of();
        };
    }

    private int roll(Item item, int sides) {
        return new SplittableRandom(seed + ((long) item.number << 32) + ((long) item.part << 16) + sides)
                .nextInt(sides);
    }

    /** Notes what a stop has handed over for this stage. */
    void handBack(Item item, Leftover.Kind how) {
        assertThat(left.put(item, how)).as("%s left %s twice", name, item).isNull();
        if (how == Leftover.Kind.DEAD_LETTER && !takesBatches()) {
            assertThat(failuresOf(item))
                    .as("failures of dead %s in %s", item, name)
                    .isGreaterThanOrEqualTo(attempts);
        }
    }

    /** Returns how many items the function has handled without a failure. */
    int handledCount() {
        return calls.size();
    }

    /** Checks the whole tree, after its threads have ended. Replayed elements have lost their place in the order. */
    void verify(int pushed, Set<Integer> replayed) {
        checkOrder(Order.TOTAL, replayed);
        stages().forEach(stage -> {
            stage.calls.forEach(item -> require(stage.handled.add(item), stage.name + " handled twice: ", item));
            assertThat(stage.mostRunning).as("calls at once in " + stage.name).hasValueLessThanOrEqualTo(stage.workers);
        });
        for (int number = 0; number < pushed; number++) {
            accountFor(new Item(number, 0));
        }
        stages().forEach(stage -> {
            assertThat(stage.handled).as("unexpected calls in " + stage.name).isEmpty();
            assertThat(stage.left).as("unexpected leftovers of " + stage.name).isEmpty();
        });
    }

    /** The sequential model: an item that reaches a stage is either handed back, or handled and passed to every line. */
    private void accountFor(Item item) {
        Leftover.Kind how = left.remove(item);
        boolean wasHandled = handled.remove(item);
        if (how == Leftover.Kind.INTERRUPTED) { // its call may have been just finishing
            successors.forEach(next -> resultsOf(item).forEach(result -> next.left.remove(result)));
        } else if (how == null) {
            require(wasHandled, name + " lost ", item);
            successors.forEach(next -> resultsOf(item).forEach(next::accountFor));
        } else {
            require(!wasHandled, name + " both handled and left ", item);
        }
    }

    private void checkOrder(Order ofInput, Set<Integer> replayed) {
        Order ofKeys = ofInput == Order.NONE ? Order.NONE : Order.BY_KEY;
        Order ofCalls = keyed ? ofKeys : workers == 1 ? ofInput : Order.NONE;
        Order ofResults = !keyed && ordered ? ofInput : ofCalls;
        Map<Integer, Item> latest = new HashMap<>();
        for (Item item : calls) {
            if (ofCalls != Order.NONE && !replayed.contains(item.number)) {
                Item before = latest.put(ofCalls == Order.TOTAL ? 0 : item.key(), item);
                require(before == null || QUEUE_ORDER.compare(before, item) <= 0, name + " got out of order: ", item);
            }
        }
        successors.forEach(next -> next.checkOrder(ofResults, replayed));
    }

    private static void require(boolean holds, String otherwise, Item item) {
        if (!holds) {
            throw new AssertionError(otherwise + item);
        }
    }

    @Override
    public String toString() {
        return "%s %s: %d workers, ordered %b, keyed %b, %d attempts, batch %d, link %d, linger %d, bursts %d and %d"
                .formatted(
                        name,
                        kind,
                        workers,
                        ordered,
                        keyed,
                        attempts,
                        batchSize,
                        linkCapacity,
                        lingerMicros,
                        burst,
                        burstPerKey);
    }
}
