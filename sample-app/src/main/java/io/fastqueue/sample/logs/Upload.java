package io.fastqueue.sample.logs;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.JsonValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One file: its request notes which lines the queue has accepted, and the pipeline counts them as they come out. */
final class Upload {

    private static final int LISTED_SKIPS = 10;

    enum State {
        RECEIVING,
        /** The queue has the whole file, and the pipeline has not finished with it. */
        COUNTING,
        DONE,
        /** It stopped, and the lines up to there are counted. */
        PARTIAL,
        /** It stopped before its first line. */
        REFUSED;

        @JsonValue
        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** {@code skipped} lines were too long, and {@code skippedLines} has the numbers of the first few. */
    record Report(
            String id,
            @Nullable String name,
            State state,
            @Nullable String error,
            int accepted,
            int skipped,
            List<Integer> skippedLines,
            @JsonUnwrapped Counts.@Nullable Figures figures) {}

    private final String id;
    private final @Nullable String name;
    private final Counts counts = new Counts();
    private final BitSet seen = new BitSet();
    private final List<Integer> skippedLines = new ArrayList<>();
    private int accepted;
    private int counted;
    private int skipped;
    private boolean receiving = true;
    private @Nullable String error;

    Upload(String id, @Nullable String name) {
        this.id = id;
        this.name = name;
    }

    String id() {
        return id;
    }

    synchronized int accepted() {
        return accepted;
    }

    synchronized void accept(List<LogReader.Text> lines) {
        for (LogReader.Text line : lines) {
            accepted++;
            if (line.tooLong() && ++skipped <= LISTED_SKIPS) {
                skippedLines.add(accepted);
            }
        }
    }

    /** Counts a line and returns true, unless it is a repeat, as Kafka can deliver. */
    synchronized boolean count(Event event) {
        if (seen.get(event.line().number())) {
            return false;
        }
        seen.set(event.line().number());
        counts.add(event);
        if (++counted == accepted) {
            notifyAll();
        }
        return true;
    }

    /** Waits until the accepted lines are counted, or none has been for so long. */
    synchronized void awaitCounted(Duration patience) throws InterruptedException {
        int before = -1;
        while (counted < accepted && counted > before) {
            before = counted;
            wait(Math.max(1, patience.toMillis()));
        }
    }

    synchronized void end(@Nullable String error) {
        this.receiving = false;
        this.error = error;
    }

    /** Receives again and returns true, if it had stopped early. */
    synchronized boolean resume() {
        if (error == null) {
            return false;
        }
        receiving = true;
        error = null;
        return true;
    }

    /** Returns whether more of its lines are to come out of the pipeline. */
    synchronized boolean expectsLines() {
        return receiving || counted < accepted;
    }

    synchronized State state() {
        if (receiving) {
            return State.RECEIVING;
        }
        if (error != null) {
            return accepted == 0 && counted == 0 ? State.REFUSED : State.PARTIAL;
        }
        return counted < accepted ? State.COUNTING : State.DONE;
    }

    synchronized Report report() {
        State state = state();
        Counts.Figures figures = state == State.REFUSED ? null : counts.figures();
        return new Report(id, name, state, error, accepted, skipped, List.copyOf(skippedLines), figures);
    }
}
