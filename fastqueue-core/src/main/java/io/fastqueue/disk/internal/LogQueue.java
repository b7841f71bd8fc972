package io.fastqueue.disk.internal;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.IQueue;
import io.fastqueue.NotDurableException;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.disk.DiskStats;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.QueueSettings;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.durable.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.durable.DurableSource.Metric;
import io.fastqueue.worker.internal.durable.WrappingQueue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@link DiskQueue}: the usual front of a queue over a {@link DiskStore}, with the files' life cycle round it. */
public final class LogQueue<T> extends WrappingQueue<T> implements DiskQueue<T> {
    /** How many retired segments are kept for the next ones. */
    private static final int SPARES = 2;

    /** Keeps the number of a backlog's mappings under a third of what Linux allows a process. */
    private static final long MAX_FILE_BYTES = 1L << 40;

    private final Folder folder;
    private final Records<T> records;
    private final FailureLog log;
    private final Damage damage;
    private final Manifest manifest;
    private final SegmentLog backlog;
    private final SegmentLog deadLetterLog;
    private final SegmentLog journalLog;
    private final TransactionLog journal;
    private final IQueue<Object> front;
    private final DiskStore store;
    private final Compactor compactor;
    private final DiskDeadLetters deadLetters;
    private final DeadLetterBounds deadLetterBounds;
    private final Backend backend;
    private final Syncer syncer;
    private final AtomicBoolean shutDown = new AtomicBoolean();
    private @Nullable Transactions transactions;

    /** Opens a queue as {@link DiskQueue#open} does, on a device. */
    public static <T> DiskQueue<T> open(
            QueueBuilder<T> settings, Path directory, Codec<T> codec, @Nullable ContextCodec contexts, Device device) {
        String name = QueueSettings.nameOf(settings);
        Records<T> records = new Records<>(name, Objects.requireNonNull(codec, "codec"), contexts);
        try {
            Folder folder = Folder.open(directory, name, device);
            try {
                return new LogQueue<>(settings, folder, records, device).begin();
            } catch (IOException | RuntimeException | Error e) {
                folder.release();
                throw e;
            }
        } catch (IOException e) {
            String why = e.getClass() == IOException.class ? e.getMessage() : e.toString();
            throw new UncheckedIOException(
                    "Queue '" + name + "' cannot use " + directory.resolve(Folder.nameFor(name)) + ": " + why, e);
        }
    }

    @SuppressWarnings("unchecked")
    private LogQueue(QueueBuilder<T> settings, Folder folder, Records<T> records, Device device) throws IOException {
        String title = "Queue '" + records.queue() + "'";
        this.folder = folder;
        this.records = records;
        this.log = new FailureLog(title);
        this.damage = new Damage(folder.path.resolve("damaged"), log);
        this.manifest = new Manifest(folder.path.resolve("manifest"), device);
        this.backlog = new SegmentLog(folder.path, manifest, damage, true, null);
        this.deadLetterLog = new SegmentLog(folder.path.resolve("dead-letters"), manifest, damage, false, backlog.pool);
        this.journalLog = new SegmentLog(folder.path.resolve("transactions"), manifest, damage, false, null);
        RunningCalls calls = new RunningCalls(folder.path.resolve("calls"), device);
        Recovery.ofBacklog(backlog, damage, calls);
        SegmentCopy.upgrade(backlog, damage, log);
        StageSets stageSets = new StageSets(folder.path.resolve("stages"));
        Writer writer = new Writer(backlog, log);
        DiskStore[] made = new DiskStore[1];
        BackedQueue queue = QueueSettings.front(
                settings,
                (capacity, release) -> made[0] = new DiskStore(
                        capacity,
                        release,
                        backlog,
                        writer,
                        owner -> new Deliveries(owner, backlog, damage, stageSets, calls, new Decoding())),
                this::unwrap,
                item -> ((Body) item).payload.length);
        this.front = (IQueue<Object>) queue;
        this.store = made[0];
        this.compactor = new Compactor(backlog, store.deliveries, damage);
        this.backend = new DiskBackend(front, store, records.contexts());
        this.deadLetterBounds = new DeadLetterBounds(
                title, front::maxBytes, DeadLetters.DEFAULT_CAPACITY, () -> store.deliveries.setJammed(false));
        this.deadLetters = new DiskDeadLetters(deadLetterLog, store.deliveries.deadLetters, records, deadLetterBounds);
        this.journal = new TransactionLog(records.queue(), journalLog, store.deliveries.deadLetters, deadLetters, log);
        this.syncer = new Syncer(records.queue(), writer, log, this::checkFolder, this::runMaintenance);
    }

    private LogQueue<T> begin() throws IOException {
        backlog.device.force(folder.path);
        budgetChanged();
        deadLetters.load(damage);
        journal.load(damage);
        folder.onReopen(() -> {
            if (isClosed()) {
                shutdown();
            }
        });
        if (store.size() > 0) {
            syncer.attempt(backlog.pool::fillReserve);
        }
        store.deliveries.open();
        logBacklog("opens", deadLetters().size());
        syncer.start();
        return this;
    }

    private void logBacklog(String verb, int deadLetterCount) {
        log.always(
                System.Logger.Level.INFO,
                " " + verb + " " + folder.path + " with a backlog of " + store.size() + " element(s) and "
                        + deadLetterCount + " dead letter(s).");
    }

    /** Stops all writing for good if the folder has gone, or another process has opened it. */
    private void checkFolder() throws IOException {
        String loss = folder.lock.verify();
        if (loss != null) {
            close();
            store.deliveries.release();
            close(); // again, to wake those who wait for the backlog
            throw new IOException(loss + ", so the queue has stopped, and left " + store.size() + " element(s) and "
                    + deadLetters().size() + " dead letter(s) there");
        }
    }

    private void runMaintenance() throws IOException {
        if (folder.lock.isLost()) {
            return;
        }
        syncer.attempt(folder.lock::renew);
        syncer.attempt(this::maintainStore);
        syncer.attempt(journal::maintain);
        syncer.attempt(() -> backlog.trim(SPARES));
        syncer.attempt(() -> deadLetterLog.trim(0));
        syncer.attempt(deadLetters::copyNewOnes);
        syncer.attempt(this::saveManifest);
        compactor.run();
    }

    private void maintainStore() {
        store.maintain(Stream.of(deadLetterLog, journalLog)
                .flatMap(each -> each.segments.values().stream())
                .toList());
    }

    @Override
    protected IQueue<Object> inbound() {
        return front;
    }

    @Override
    protected IQueue<Object> outbound() {
        return front;
    }

    @Override
    protected Body wrap(T element) {
        return records.bodyOf(element, transactions == null || !transactions.mayBeActive());
    }

    @Override
    @SuppressWarnings("unchecked")
    protected T unwrap(Object item) {
        return (T) Objects.requireNonNull(((Body) item).element);
    }

    @Override
    protected void setProducerRules(ProducerRules rules) {
        transactions = rules.transactions();
        super.setProducerRules(rules.withJournal(journal));
    }

    @Override
    protected void budgetChanged() {
        long twiceTheBudget = 2 * Math.min(maxBytes(), MAX_FILE_BYTES / 2);
        backlog.pool.maxFileBytes = Math.max(backlog.device.defaultMaxFileBytes(), twiceTheBudget);
        deadLetterBounds.unblockIfThereIsRoom();
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        Body body = wrap(Objects.requireNonNull(element, "element"));
        CompletableFuture<Void> result = new CompletableFuture<>();
        body.durable = result;
        if (pushAtOnce(body)) {
            syncer.demand();
        } else {
            String cause = folder.lock.isLost() ? syncer.trouble() : store.writer.obstacle();
            String why = Objects.requireNonNullElse(cause, isClosed() ? "it is closed" : "it has no room");
            result.completeExceptionally(new NotDurableException(name(), "the queue refused it: " + why));
        }
        return result;
    }

    private final class Decoding implements Deliveries.Decoder {
        @Override
        public boolean decode(Delivery delivery) {
            if (delivery.crashes > Attempts.MAX_CRASHES) { // so it is its codec or its recoverer that kills
                String why = "The process has died " + delivery.crashes + " times while it handled the element";
                giveUp(delivery, delivery.crashes, new IllegalStateException(why), why);
                return false;
            }
            delivery.beginCall(); // so that a codec that kills the process is blamed on this element
            try {
                delivery.decoded(
                        records.elementOf(Objects.requireNonNull(delivery.payload)),
                        records.contextOf(Objects.requireNonNull(delivery.attributes)));
                return true;
            } catch (Throwable error) {
                // The error's message may quote the element.
                giveUp(
                        delivery,
                        0,
                        error,
                        "An element cannot be decoded (" + error.getClass().getName() + ")");
                return false;
            } finally {
                delivery.endCall();
            }
        }

        private void giveUp(Delivery delivery, int attempts, Throwable error, String why) {
            delivery.failed(new Acknowledgment.Failure(name(), Set.of(), attempts, error, false));
            log.unhandled(why);
            if (deadLetterBounds.isFull()) {
                store.deliveries.setJammed(true);
                if (!deadLetterBounds.isFull()) { // room has come in between
                    store.deliveries.setJammed(false);
                }
            }
        }

        @Override
        public Object elementOf(byte[] payload) {
            return Objects.requireNonNull(records.elementOf(payload));
        }

        @Override
        public void deadLetter(DeadLetterRecord record, Acknowledgment.Failure failure) {
            deadLetters.add(record, failure);
        }
    }

    @Override
    public QueueStats stats() {
        QueueStats stats = front.stats();
        return stats("disk", stats, stats, stats.popped());
    }

    @Override
    public DiskStats diskStats() {
        return diskStats(store.writer.obstacle());
    }

    private DiskStats diskStats(@Nullable String obstacle) {
        String failure = syncer.trouble();
        return new DiskStats(
                folder.path.toString(),
                backlog.pool.fileBytes() + deadLetterLog.pool.fileBytes() + journalLog.pool.fileBytes(),
                backlog.pool.maxFileBytes,
                damage.count(),
                obstacle != null ? obstacle : failure != null ? failure : backlog.unreadable);
    }

    @Override
    public Report report() {
        String obstacle = store.writer.obstacle();
        DiskStats stats = diskStats(obstacle);
        List<Metric> metrics = List.of(
                new Metric("up", false, "1, or 0 while the disk is full or fails", stats.trouble() == null ? 1 : 0),
                new Metric("files", false, "Bytes in the queue's files", (double) stats.fileBytes()),
                new Metric("damaged", true, "Damaged places that were set aside", (double) stats.damaged()));
        Diagnosis trouble = stats.trouble() == null ? null : diagnosis(obstacle != null);
        return new Report(stats, trouble, false, null, Duration.ofNanos(store.oldestAge()), null, metrics);
    }

    private Diagnosis diagnosis(boolean lacksSpace) {
        return lacksSpace
                ? new Diagnosis(
                        "has no space for another file in " + folder.path,
                        "Free some disk space, or work off the backlog")
                : new Diagnosis("cannot sync or read its files in " + folder.path, "Check that disk");
    }

    @Override
    public DeadLetters<Object> deadLetters() {
        return deadLetters.listed.service();
    }

    @Override
    public DeadLetterBounds deadLetterBounds() {
        return deadLetterBounds;
    }

    @Override
    public void close() {
        front.close();
    }

    @Override
    public List<Leftover<?>> shutdown(Duration timeout) {
        shutdown();
        return List.of();
    }

    @Override
    public synchronized void shutdown() {
        if (shutDown.getAndSet(true)) {
            return;
        }
        close();
        syncer.attempt(this::checkFolder);
        if (folder.lock.isLost()) {
            syncer.stop();
            syncer.attempt(folder::release);
            return;
        }
        store.writer.seal();
        journal.seal();
        syncer.stop();
        syncer.attempt(deadLetters::copyNewOnes);
        int deadLetterCount = deadLetters().size();
        deadLetters.seal();
        syncer.attempt(this::maintainStore);
        store.deliveries.release();
        close(); // again, to wake those who wait for the backlog
        for (SegmentLog each : List.of(backlog, deadLetterLog, journalLog)) {
            syncer.attempt(each::close);
        }
        syncer.attempt(this::saveManifest);
        syncer.attempt(folder::release);
        logBacklog("leaves", deadLetterCount);
    }

    private void saveManifest() throws IOException {
        manifest.update();
        manifest.force();
    }

    @Override
    protected Backend backend() {
        return backend;
    }

    @Override
    public void start() {}

    /** The log has one order, which is every key's. */
    @Override
    public boolean keyBy(Function<Object, ? extends @Nullable Object> key) {
        return true;
    }

    @Override
    public String toString() {
        return "DiskQueue[" + name() + ", " + size() + "/" + capacity() + "]";
    }
}
