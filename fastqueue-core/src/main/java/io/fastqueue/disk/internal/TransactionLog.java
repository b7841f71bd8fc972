package io.fastqueue.disk.internal;

import io.fastqueue.NotDurableException;
import io.fastqueue.disk.InDoubtException;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.PushJournal;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.worker.internal.FailureLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The {@link PushJournal} of a disk queue: a log with the pushes of the transactions that are committing.
 *
 * <p>A record is finished as soon as the backlog has its element, or its transaction has rolled back. Any other becomes a dead
 * letter where it lies, which needs no free space, and {@link DiskDeadLetters} later copies it as it does one in the backlog.
 * The log is synced as often as the backlog, so a commit never waits for the disk.
 */
final class TransactionLog implements PushJournal {
    private final String queue;
    private final SegmentLog log;
    private final DeadLetterRecords stored;
    private final DiskDeadLetters deadLetters;
    private final FailureLog failures;

    /** Guards the appender and {@link #sealed}. The store's take lock may be taken under it. */
    private final Mutex lock = new Mutex();

    private final Appender appender;
    private boolean sealed;

    TransactionLog(
            String queue, SegmentLog log, DeadLetterRecords stored, DiskDeadLetters deadLetters, FailureLog failures) {
        this.queue = queue;
        this.log = log;
        this.stored = stored;
        this.deadLetters = deadLetters;
        this.failures = failures;
        this.appender = new Appender(log);
    }

    /** Makes dead letters of the records that an earlier process has left unfinished. */
    void load(Damage damage) throws IOException {
        List<DeadLetterRecord> unsettled = new ArrayList<>();
        Recovery.ofAll(log, damage, (segment, at) -> {
            segment.setState(at, 0); // a replay may have been under way
            unsettled.add(adopt(segment, at));
        });
        if (!unsettled.isEmpty()) {
            Acknowledgment.Failure failure = failure(new InDoubtException("The process ended during a commit"));
            unsettled.forEach(record -> deadLetters.addAtStart(record, failure));
            failures.unhandled("The last process ended during a commit, so " + unsettled.size()
                    + " push(es) are in doubt. Replay those whose transaction has committed");
        }
    }

    private DeadLetterRecord adopt(SegmentFile segment, int at) {
        DeadLetterRecord record = new DeadLetterRecord(Set.of(), segment, at);
        stored.adopt(segment);
        return record;
    }

    private Acknowledgment.Failure failure(Throwable error) {
        return new Acknowledgment.Failure(queue, Set.of(), 0, error, false);
    }

    @Override
    public Entry write(Object[] items, long @Nullable [] sizes) {
        Written written = new Written(new ArrayList<>(items.length));
        lock.lock();
        try {
            for (int i = 0; i < items.length; i++) {
                written.records.add(append(Body.of(items[i]), sizes == null ? 0 : sizes[i]));
            }
            return written;
        } catch (IOException e) {
            throw new IllegalStateException(
                    "Queue '" + queue + "' cannot store the pushes of this transaction: " + e.getMessage(), e);
        } finally {
            lock.unlock();
            if (written.records.size() < items.length) {
                written.rolledBack();
            }
        }
    }

    private DeadLetterRecord append(Body body, long size) throws IOException {
        if (sealed) {
            throw new IOException("it has shut down");
        }
        int footprint = SegmentFile.footprint(body.length());
        if (!appender.fits(footprint)) {
            appender.roll(footprint);
        }
        return adopt(appender.segment(), appender.append(body, size, System.currentTimeMillis()));
    }

    /** After a shutdown nothing can be settled, so the next start finds the records in doubt. */
    private final class Written implements Entry {
        final List<DeadLetterRecord> records;

        Written(List<DeadLetterRecord> records) {
            this.records = records;
        }

        @Override
        public void rolledBack() {
            records.forEach(stored::discard);
        }

        @Override
        public void committed(int accepted) {
            records.subList(0, accepted).forEach(stored::discard);
            if (accepted < records.size()) {
                String why = "its transaction has committed, but the queue was closed or had no space";
                deadLetter(accepted, new NotDurableException(queue, why));
            }
        }

        @Override
        public void inDoubt() {
            deadLetter(0, new InDoubtException("The commit failed"));
        }

        private void deadLetter(int from, Throwable error) {
            records.subList(from, records.size()).forEach(record -> deadLetters.add(record, failure(error)));
        }
    }

    /** Deletes the finished segments but one, and syncs the others. One thread calls this at a time. */
    void maintain() throws IOException {
        log.trim(1);
        Appender.Unsynced unsynced;
        lock.lock();
        try {
            unsynced = appender.takeUnsynced();
        } finally {
            lock.unlock();
        }
        unsynced.force();
    }

    /** Makes every later write fail. */
    void seal() {
        lock.lock();
        try {
            sealed = true;
            appender.seal();
        } finally {
            lock.unlock();
        }
    }
}
