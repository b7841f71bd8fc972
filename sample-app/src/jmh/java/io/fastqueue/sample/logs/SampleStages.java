package io.fastqueue.sample.logs;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import java.util.List;
import java.util.stream.Stream;

/** Opens the three stages of the sample's main line to the benchmarks, with made-up lines to run them on. */
public final class SampleStages {
    private static final int LINES = 4096;

    private final List<Line> lines =
            Stream.generate(Generator::line).limit(LINES).toList();
    private final Alarm alarm = new Alarm(new CQueue<>(IQueue.MIN_CAPACITY));

    /** Parses the line that a number stands for. */
    public Object parse(long number) {
        return SyslogParser.parse(lines.get((int) (number % LINES)));
    }

    public boolean isFailedLogin(Object event) {
        return ((Event) event).isFailedLogin();
    }

    public void count(Object event) {
        alarm.check((Event) event);
    }
}
