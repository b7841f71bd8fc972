package io.fastqueue.sample.logs;

import io.fastqueue.sample.logs.Event.Kind;
import java.util.List;

/** Adds up the lines of one file, or of all. Not thread-safe. */
final class Counts {

    private static final int TOP_SOURCES = 10;

    record Figures(long lines, long unparsed, long failedLogins, List<FailedLogins.Source> topSources) {}

    private final FailedLogins failedLogins = new FailedLogins();
    private long lines;
    private long unparsed;

    void add(Event event) {
        if (event.kind() != Kind.BLANK) {
            lines++;
        }
        if (event.kind() == Kind.UNPARSED) {
            unparsed++;
        }
        if (event.isFailedLogin()) {
            failedLogins.add(event.source(), event.failedLogins());
        }
    }

    Figures figures() {
        return new Figures(lines, unparsed, failedLogins.total(), failedLogins.top(TOP_SOURCES));
    }
}
