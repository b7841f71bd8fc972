package io.fastqueue.soak;

import static io.fastqueue.soak.Dice.oneIn;
import static io.fastqueue.soak.Dice.pick;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineBuilder;
import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.WorkerOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A listener or pipeline of random settings, whose handlers check as much order as those settings promise. */
final class Workers implements Consumers {

    private static final int STAGE_KEYS = 50;
    private static final String SIDE_LINE = "side";

    private final Threads threads;
    private final boolean resident;
    private final int attempts;
    private final StringJoiner settings = new StringJoiner(", ");
    private final QueueConsumer<?> consumer;
    private final Faults faults = new Faults();
    private final LatestCalls latestCalls = new LatestCalls();

    /** Whether the sink has a timeout. On a busy machine any call can outlast that, and is then repeated. */
    private boolean sinkIsTimed;

    /** The number of keys within which order holds: 1 if it holds for all items, and 0 if for none. */
    private int keys = 1;

    private int appetite = Ledger.MAX_ITEMS;

    // Written while no worker runs.
    private Ledger ledger;
    private int[] latest;
    private long round;

    Workers(Rig.Kind kind, IQueue<Item> queue, boolean resident, SplittableRandom random, Threads threads) {
        this.threads = threads;
        this.resident = resident;
        this.attempts = random.nextInt(1, Dice.MAX_ATTEMPTS + 1);
        this.consumer = kind == Rig.Kind.PIPELINE ? pipeline(queue, random) : listener(kind, queue, random);
        settings.add(attempts + " attempts");
    }

    private Listener<Item> listener(Rig.Kind kind, IQueue<Item> queue, SplittableRandom random) {
        boolean keyed = kind == Rig.Kind.KEYED_LISTENER;
        int workers = keyed ? random.nextInt(1, 5) : pick(random, 1, 1, 2, 4);
        int batchSize = Dice.batchSize(random);
        boolean batches = keyed ? random.nextBoolean() : kind == Rig.Kind.BATCH_LISTENER;
        Duration linger =
                random.nextBoolean() ? Duration.ZERO : Dice.tiny(random).abs();
        Listener.Builder<Item> builder = Listener.on(queue)
                .concurrency(workers)
                .batchSize(batchSize)
                .linger(linger)
                .deadLetterCapacity(pick(random, 10, 10_000, 10_000));
        sinkIsTimed = oneIn(4, random);
        failurePolicy(sinkIsTimed, random).accept(builder);
        if (keyed) {
            keys = pick(random, 1, 3, 50, 5000);
            builder.key(item -> round << 32 | item.key(keys)); // new keys every round, so that a kept one is a leak
            if (oneIn(3, random)) {
                int rate = pick(random, 300_000, 3_000_000) / keys;
                int burst = keys < 50 ? pick(random, 0, 100) : pick(random, 0, 1, 7);
                builder.ratePerKey(rate, burst);
                settings.add(rate + " a second per key, burst " + burst);
            }
        } else if (workers > 1) {
            keys = 0;
        }
        settings.add(workers + " workers, " + keys + " keys");
        settings.add(batches ? "batches of " + batchSize + " that linger " + linger : "no batches");
        return batches ? builder.handleBatches(this::sinkBatch) : builder.handle(this::sink);
    }

    private Pipeline pipeline(IQueue<Item> queue, SplittableRandom random) {
        PipelineBuilder<Item> stages = Pipeline.from("soak", queue)
                .traceEvery(pick(random, 7, 1000, 1000))
                .deadLetterCapacity(pick(random, 10, 10_000, 10_000));
        for (int left = random.nextInt(1, 4); left > 0; left--) {
            int modulus = 61 + left;
            boolean timed = oneIn(4, random); // only for stages that settle nothing, so that the ledger stays exact
            stages = switch (random.nextInt(4)) {
                case 0 -> stages.map("map" + left, item -> call(item, timed), options("map", timed, random));
                case 1 ->
                    stages.filter(
                            "filter" + left,
                            item -> keeps(call(item, false), modulus),
                            options("filter", false, random));
                case 2 ->
                    stages.flatMap(
                            "flat" + left,
                            item -> split(call(item, false), modulus),
                            options("flatMap", false, random));
                default ->
                    stages.mapBatch("batch" + left, batch -> call(batch, timed), options("mapBatch", timed, random));
            };
            if (oneIn(4, random)) {
                stages = withSideLine(stages, SIDE_LINE + left, random);
            }
        }
        return random.nextBoolean()
                ? stages.sink("sink", this::sink, options("sink", false, random))
                : stages.sinkBatch("sink", this::sinkBatch, options("sinkBatch", false, random));
    }

    /** The ledger follows the main line, which a side line must not disturb. */
    private PipelineBuilder<Item> withSideLine(PipelineBuilder<Item> stages, String name, SplittableRandom random) {
        int link = pick(random, 64, 8192);
        appetite = Math.min(appetite, 1000 * link);
        settings.add("side line (link " + link + ")");
        return stages.branch(side -> side.sink(
                name, item -> {}, options -> options.linkCapacity(link).threadFactory(threads::newConsumer)));
    }

    private Consumer<StageOptions<Item>> options(String stage, boolean timed, SplittableRandom random) {
        boolean ordered = !oneIn(8, random);
        boolean keyed = oneIn(6, random);
        int workers = stage.startsWith("sink") && ordered && !keyed ? 1 : pick(random, 1, 2, 3);
        int batchSize = Dice.batchSize(random);
        int link = oneIn(8, random) ? pick(random, 1, 5, 64) : pick(random, 1000, 8192);
        appetite = Math.min(appetite, 1000 * link); // or draining through a tiny link would take most of the soak
        if (keyed) {
            keys = keys == 0 ? 0 : STAGE_KEYS;
        } else if (!ordered && workers > 1) {
            keys = 0;
        }
        settings.add("%s (%d workers, batch %d, link %d, ordered %b, keyed %b)"
                .formatted(stage, workers, batchSize, link, ordered, keyed));
        Consumer<WorkerOptions<?, ?>> failurePolicy = failurePolicy(timed, random);
        return options -> {
            failurePolicy.accept(options.workers(workers)
                    .ordered(ordered)
                    .batchSize(batchSize)
                    .linkCapacity(link));
            if (keyed) {
                options.key(item -> round << 32 | item.key(STAGE_KEYS));
            }
        };
    }

    private Consumer<WorkerOptions<?, ?>> failurePolicy(boolean timed, SplittableRandom random) {
        Retry retry = Dice.retry(attempts, random);
        Duration timeout = Duration.ofMillis(timed ? pick(random, 2, 5) : 0);
        DeadLetterOverflow overflow = Dice.any(DeadLetterOverflow.values(), random);
        boolean recovers = oneIn(4, random);
        settings.add("[%s, timeout %s, not on %s, recoverer %b]".formatted(overflow, timeout, retry.notOn(), recovers));
        return options -> {
            options.retry(retry).timeout(timeout).deadLetterOverflow(overflow).threadFactory(threads::newConsumer);
            if (recovers) {
                options.recoverer(this::recover);
            }
        };
    }

    private Item call(Item item, boolean timed) throws Exception {
        call(List.of(item), timed);
        return item;
    }

    /** Begins a call with a batch, which fails as a whole. */
    private List<Item> call(List<Item> batch, boolean timed) throws Exception {
        latestCalls.beginCall();
        faults.strike(batch);
        for (Item item : batch) {
            item.call(timed);
        }
        return batch;
    }

    private boolean keeps(Item item, int modulus) {
        if (item.number % modulus == 0) {
            latestCalls.add(item);
            ledger.settle(item);
            return false;
        }
        return true;
    }

    private List<Item> split(Item item, int modulus) {
        if (item.number % modulus == 1 && item.shares == Item.WHOLE) {
            latestCalls.add(item);
            ledger.split(item);
            return item.halves();
        }
        return keeps(item, modulus) ? List.of(item) : List.of();
    }

    private void sink(Item item) throws Exception {
        settle(call(item, sinkIsTimed));
    }

    private void sinkBatch(List<Item> batch) throws Exception {
        call(batch, sinkIsTimed).forEach(this::settle);
    }

    private void settle(Item item) {
        latestCalls.add(item);
        boolean first = ledger.settle(item, sinkIsTimed && (item.replayed || Retry.currentAttempt() > 1));
        if (first && keys > 0 && !item.replayed) {
            ledger.checkOrder(item, latest, item.producer * keys + item.number % keys);
        }
    }

    private void recover(DeadLetter<?> letter) throws IOException {
        Item item = (Item) letter.element();
        latestCalls.beginCall();
        if (item.number % 3 == 0) {
            throw new IOException("planned");
        }
        item.recovered = true;
        latestCalls.add(item);
        ledger.settle(item, sinkIsTimed);
        if (item.number % 32 == 1) {
            LockSupport.parkNanos(20_000); // so that a stop's interrupt often finds a recoverer that has done its work
        }
    }

    @Override
    public int appetite() {
        return appetite;
    }

    @Override
    public void start(Ledger ledger, int round, SplittableRandom random) {
        this.ledger = ledger;
        this.latest = new int[Ledger.MAX_PRODUCERS * keys];
        this.round = round;
        if (sinkIsTimed) {
            ledger.doubtAll();
        }
        consumer.start();
    }

    @Override
    public void disturb(SplittableRandom random) throws InterruptedException {
        switch (random.nextInt(10)) {
            case 0 -> consumer.pause();
            case 1 -> {
                QueueConsumer.suspend(List.of(consumer), Dice.tiny(random));
                joinWorkers().forEach(ledger::doubt);
                consumer.start();
            }
            case 2 -> {
                if (!resident) {
                    stop(Dice.tiny(random));
                    consumer.start();
                }
            }
            case 3 -> drainDeadLetters();
            case 4 -> replay();
            case 5 -> faults.beginOutage(random);
            case 6 -> faults.stickOneOf(Math.max(1, keys), random);
            default -> consumer.resume();
        }
    }

    private void replay() {
        List<? extends DeadLetter<?>> letters = consumer.deadLetters().list();
        letters.forEach(letter -> ((Item) letter.element()).replayed = true);
        consumer.deadLetters().replay(letters.stream().map(DeadLetter::id).toList());
    }

    /** Waits for the halted workers to end, and returns the items of their last calls. */
    private List<Item> joinWorkers() throws InterruptedException {
        threads.joinConsumers();
        return latestCalls.drain();
    }

    @Override
    public void unblock() {
        if (consumer.state() == QueueConsumer.State.BLOCKED) {
            drainDeadLetters();
        }
    }

    @Override
    public void calm() {
        consumer.resume();
    }

    @Override
    public void finish() throws InterruptedException {
        while (!consumer.awaitIdle(Duration.ofMillis(1))) {
            unblock();
        }
        unblock();
        assertThat(consumer.state()).isEqualTo(QueueConsumer.State.RUNNING);
        // Halted at once, so that whatever a false idleness hid goes missing.
        QueueConsumer.suspend(List.of(consumer), Duration.ZERO);
        joinWorkers();
        drainDeadLetters();
    }

    @Override
    public void abort(SplittableRandom random) throws InterruptedException {
        stop(Dice.tiny(random));
    }

    private void stop(Duration timeout) throws InterruptedException {
        List<? extends Leftover<?>> leftovers = consumer.stop(timeout);
        // A call that outlasted the stop is not in order with those after a start.
        List<Item> ofLastCalls = joinWorkers();
        // A recoverer that the stop has interrupted may have given up, so its item becomes a dead letter all the same.
        ofLastCalls.stream().filter(item -> item.recovered).forEach(ledger::doubt);
        leftovers.stream()
                .filter(left -> !left.stage().startsWith(SIDE_LINE))
                .forEach(left ->
                        ledger.handBack((Item) left.element(), left.kind() == Leftover.Kind.INTERRUPTED, sinkIsTimed));
    }

    private void drainDeadLetters() {
        consumer.deadLetters().drain().forEach(letter -> ledger.handBack((Item) letter.element(), false, sinkIsTimed));
    }

    @Override
    public long lost() {
        return consumer.deadLetters().lost();
    }

    @Override
    public void release() {
        ledger = null;
        latest = null;
    }

    @Override
    public String toString() {
        return settings.toString();
    }
}
