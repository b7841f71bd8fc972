package io.fastqueue.spring.autoconfigure;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A meter in the manual's table, with the tags and the names in Prometheus that the page's rules give it. */
record DocumentedMeter(String name, String type, Set<String> tags) {

    static List<DocumentedMeter> all() throws IOException {
        return Manual.page("meters.md").rows().stream()
                .filter(row -> row.get(0).startsWith("fastqueue."))
                .flatMap(row -> Stream.of(row.get(0).split(", ")).map(meter -> parse(meter, row.get(1))))
                .toList();
    }

    static List<String> allInPrometheus() throws IOException {
        return all().stream().flatMap(DocumentedMeter::inPrometheus).toList();
    }

    private static DocumentedMeter parse(String meter, String type) {
        Set<String> tags = new TreeSet<>(Manual.find("\\{(\\w+)}", meter));
        tags.add("name");
        if (meter.startsWith("fastqueue.stage.")) {
            tags.add("stage");
        }
        return new DocumentedMeter(meter.replaceAll("\\{.*", ""), type, tags);
    }

    private Stream<String> inPrometheus() {
        Stream<String> endings = switch (type) {
            case "counter" -> Stream.of("_total");
            case "time" -> Stream.of("_seconds");
            case "timer" -> Stream.of("_seconds_bucket", "_seconds_count", "_seconds_sum", "_seconds_max");
            default -> Stream.of("");
        };
        return endings.map(name.replace('.', '_')::concat);
    }
}
