package io.fastqueue.worker;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Captures what workers log, until it is closed. */
public final class Logs extends java.util.logging.Handler implements AutoCloseable {

    private final Logger logger = Logger.getLogger("io.fastqueue.worker");
    private final List<String> lines = new CopyOnWriteArrayList<>();
    private final List<String> backlogs = new CopyOnWriteArrayList<>();
    private volatile Runnable afterEachLine = () -> {};

    public Logs() {
        logger.setUseParentHandlers(false);
        logger.addHandler(this);
    }

    /** Returns each record as its level's name and all its text, stack trace included. */
    public List<String> lines() {
        return lines;
    }

    /** Returns what disk queues say of their backlogs at each start and stop, which is not among the {@link #lines}. */
    public List<String> backlogs() {
        return backlogs;
    }

    /** Has the logging thread do something more, as a slow or broken appender would. */
    public void afterEachLine(Runnable action) {
        afterEachLine = action;
    }

    @Override
    public void publish(LogRecord record) {
        if (record.getMessage().contains(" with a backlog of ")) {
            backlogs.add(record.getLevel().getName() + " " + record.getMessage());
            return;
        }
        lines.add(record.getLevel().getName() + " " + new SimpleFormatter().format(record));
        afterEachLine.run();
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setUseParentHandlers(true);
    }
}
