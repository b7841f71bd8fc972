package io.fastqueue.soak;

import static io.fastqueue.soak.Dice.oneIn;
import static io.fastqueue.soak.Dice.pick;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.disk.internal.QuickDevice;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineBuilder;
import io.fastqueue.soak.Tenants.Hook;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * A webhook service on a disk queue, through transactions, pauses, suspends and restarts. The {@link Tenants} check order and
 * attempts. All healthy tenants must be served while one is still away. Every round uses the same folder.
 */
final class DiskRound implements Transactions {

    private static final int MAX_STEPS = 40;

    /** What consumes the queue. */
    private enum Kind {
        LISTENER,
        BRANCHES,
        /** The branches come after a {@code mapBatch} whose results are new objects. */
        BATCHES_AND_BRANCHES
    }

    private final Path directory;
    private final int number;
    private final SplittableRandom random;
    private final Threads threads;
    private final Kind kind;
    private final int workers;
    private final int hookBytes;
    private final Retry retry;
    private final Tenants tenants;

    private volatile DiskQueue<Hook> queue;
    private QueueConsumer<?> consumer;
    private Transaction transaction;
    private int pushed;

    DiskRound(Path directory, int number, SplittableRandom random, Threads threads) {
        this.directory = directory;
        this.number = number;
        this.random = random;
        this.threads = threads;
        this.kind = Dice.any(Kind.values(), random);
        this.workers = pick(random, 1, 2, 4);
        this.hookBytes = pick(random, 4, 100, 1000);
        this.retry = new Retry(Dice.MAX_ATTEMPTS, Dice.tiny(random).abs(), Duration.ofMillis(1));
        this.tenants = new Tenants(kind == Kind.BATCHES_AND_BRANCHES, threads::fail);
    }

    Ledger.Totals play() throws InterruptedException {
        open();
        for (int left = random.nextInt(MAX_STEPS); left >= 0; left--) {
            push(random.nextInt(1, Tenants.MAX_HOOKS / MAX_STEPS));
            LockSupport.parkNanos(pick(random, 0, 100_000, 3_000_000));
            disturb();
        }
        consumer.resume();
        while (!tenants.unsent().isEmpty()) {
            LockSupport.parkNanos(1_000_000);
        }
        disturb();
        consumer.resume();
        tenants.callBack();
        assertThat(consumer.awaitIdle(Soak.PATIENCE.multipliedBy(2))).isTrue();
        close();

        open();
        List<Hook> committed = tenants.committed();
        assertThat(queue.size()).as("size").isZero();
        assertThat(tenants.unsent()).as("not sent").isEmpty();
        assertThat(tenants.unarchived()).as("not archived").hasSize(kind == Kind.LISTENER ? committed.size() : 0);
        assertThat(queue.deadLetters().drain())
                .allMatch(letter -> letter.attempts() == Dice.MAX_ATTEMPTS, "has had all its attempts")
                .map(DeadLetter::element)
                .containsExactlyInAnyOrderElementsOf(
                        committed.stream().filter(Hook::isPoison).toList());
        close();
        return new Ledger.Totals(
                committed.size(), 0, committed.stream().filter(Hook::isPoison).count());
    }

    private void push(int count) {
        int from = pushed;
        pushed += count;
        List<Hook> hooks = IntStream.range(from, pushed).mapToObj(Hook::new).toList();
        if (random.nextBoolean()) {
            tenants.expect(from, pushed);
            assertThat(queue.tryPushBulk(hooks)).isEqualTo(count);
            return;
        }
        Transaction open = new Transaction();
        transaction = open;
        assertThat(queue.tryPushBulk(hooks)).isEqualTo(count);
        transaction = null;
        open.prepare();
        if (oneIn(3, random)) {
            open.rollBackTo(0);
        } else {
            tenants.expect(from, pushed);
            open.commit();
        }
    }

    private void disturb() throws InterruptedException {
        switch (random.nextInt(10)) {
            case 0 -> consumer.pause();
            case 1 -> {
                QueueConsumer.suspend(List.of(consumer), Dice.tiny(random));
                joinWorkers();
                consumer.start();
            }
            case 2 -> {
                close();
                open();
            }
            default -> consumer.resume();
        }
    }

    private void open() {
        queue = LogQueue.open(QueueBuilder.named("hooks"), directory, new Padding(), null, new QuickDevice());
        BackedQueue.applyRules(
                (BackedQueue) queue,
                new ProducerRules(
                        this,
                        () -> true,
                        (items, inDoubt, kept) -> threads.fail(new AssertionError("not taken: " + items))));
        consumer = kind == Kind.LISTENER ? listener() : pipeline();
        consumer.start();
    }

    private Listener<Hook> listener() {
        return Listener.on(queue)
                .concurrency(workers)
                .key(Hook::tenant)
                .retry(retry)
                .threadFactory(threads::newConsumer)
                .handle(tenants::send);
    }

    private Pipeline pipeline() {
        PipelineBuilder<Hook> source = Pipeline.from("hooks", queue);
        PipelineBuilder<Hook> copies = kind == Kind.BRANCHES
                ? source.map("copy", hook -> new Hook(hook.number()), stage -> stage.workers(workers))
                : source.mapBatch(
                        "copy",
                        batch -> batch.stream()
                                .map(hook -> new Hook(hook.number()))
                                .toList(),
                        stage -> stage.workers(workers));
        Pipeline pipeline = copies.branch(side -> side.sink("archive", tenants::archive))
                .sink(
                        "send",
                        tenants::send,
                        stage -> stage.workers(workers).key(Hook::tenant).retry(retry));
        pipeline.defaultThreads(stage -> threads::newConsumer);
        return pipeline;
    }

    private void close() throws InterruptedException {
        assertThat(consumer.stop(Dice.tiny(random))).as("leftovers").isEmpty();
        joinWorkers();
        queue.shutdown();
    }

    private void joinWorkers() throws InterruptedException {
        threads.joinConsumers();
        tenants.stopped();
    }

    @Override
    public boolean mayBeActive() {
        return transaction != null;
    }

    @Override
    public Transaction current() {
        return transaction;
    }

    @Override
    public String toString() {
        List<Hook> unsent = tenants.unsent();
        return "round %d: %s on disk with %d workers, hooks of %d bytes and %s; %d are unsent, first %s, on %s"
                .formatted(
                        number,
                        kind,
                        workers,
                        hookBytes,
                        retry,
                        unsent.size(),
                        unsent.stream().findFirst(),
                        queue.stats());
    }

    /** Stores a hook's number, padded to the round's size. */
    private final class Padding implements Codec<Hook> {
        @Override
        public byte[] encode(Hook hook) {
            return ByteBuffer.allocate(hookBytes).putInt(hook.number()).array();
        }

        @Override
        public Hook decode(byte[] bytes) {
            return new Hook(ByteBuffer.wrap(bytes).getInt());
        }
    }
}
