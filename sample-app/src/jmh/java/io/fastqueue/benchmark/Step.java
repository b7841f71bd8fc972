package io.fastqueue.benchmark;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import java.util.List;

/** One row of a {@link Sweep}, as the measured JVM sees it. The steps get there as the text of a JMH parameter. */
record Step(Setting setting, int measureMillis) {

    /** The text for a row that is not part of a sweep. */
    static final String NONE = "none";

    static String format(List<Step> steps) {
        return steps.stream().map(Step::text).collect(joining("/"));
    }

    static List<Step> parse(String text) {
        return text.equals(NONE)
                ? List.of()
                : Splitter.on('/').splitToStream(text).map(Step::of).toList();
    }

    private String text() {
        return setting.perSecond() + ":" + setting.busyThreads() + ":" + setting.inOtherProcess() + ":" + measureMillis;
    }

    private static Step of(String text) {
        List<String> fields = Splitter.on(':').splitToList(text);
        Setting setting = new Setting(
                Integer.parseInt(fields.get(0)), Integer.parseInt(fields.get(1)), Boolean.parseBoolean(fields.get(2)));
        return new Step(setting, Integer.parseInt(fields.get(3)));
    }
}
