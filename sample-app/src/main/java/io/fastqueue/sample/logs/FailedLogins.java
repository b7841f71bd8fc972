package io.fastqueue.sample.logs;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Counts failed logins by source. To bound its memory, it forgets the quieter half of the sources whenever it knows too
 * many; the total stays exact. Not thread-safe.
 */
final class FailedLogins {

    static final int MAX_SOURCES = 100_000;

    record Source(String address, long count) {}

    private final Map<String, Long> counts = new HashMap<>();
    private long total;

    /** Returns how many the source now has. */
    long add(String address, long failedLogins) {
        total += failedLogins;
        long count = counts.merge(address, failedLogins, Long::sum);
        if (counts.size() > MAX_SOURCES) {
            List<Source> kept = top(MAX_SOURCES / 2);
            counts.clear();
            kept.forEach(source -> counts.put(source.address(), source.count()));
        }
        return count;
    }

    long total() {
        return total;
    }

    List<Source> top(int limit) {
        return counts.entrySet().stream()
                .map(entry -> new Source(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparingLong(Source::count).reversed().thenComparing(Source::address))
                .limit(limit)
                .toList();
    }
}
