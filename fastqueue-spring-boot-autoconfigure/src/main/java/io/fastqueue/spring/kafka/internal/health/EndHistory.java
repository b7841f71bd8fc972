package io.fastqueue.spring.kafka.internal.health;

import java.util.ArrayList;
import java.util.List;

/**
 * Remembers which end offset a partition had at which time. A record is at least as old as the first sighting whose end was
 * beyond it. The number of sightings is fixed, and they are spread evenly over the wait of the oldest uncommitted record.
 */
final class EndHistory {

    static final int MAX_SIGHTINGS = 64;

    /** Every record before {@code end} was there at {@code nanos}. */
    private record Sighting(long nanos, long end) {}

    private final List<Sighting> sightings = new ArrayList<>();

    /** Notes the end at a {@link System#nanoTime()}, and forgets what is committed. */
    void add(long nanos, long committed, long end) {
        if (end < lastEnd()) {
            sightings.clear(); // the log was cut, so its offsets will be those of other records
        }
        if (end > lastEnd()) {
            sightings.add(new Sighting(nanos, end));
        }
        sightings.removeIf(sighting -> sighting.end <= committed);
        if (sightings.size() > MAX_SIGHTINGS) {
            sightings.remove(mostCrowded());
        }
    }

    private long lastEnd() {
        return sightings.isEmpty() ? 0 : sightings.get(sightings.size() - 1).end;
    }

    /** Returns the index of the sighting whose neighbors are closest in time. */
    private int mostCrowded() {
        int best = 1;
        for (int i = 2; i < sightings.size() - 1; i++) {
            best = gapWithout(i) < gapWithout(best) ? i : best;
        }
        return best;
    }

    private long gapWithout(int index) {
        return sightings.get(index + 1).nanos - sightings.get(index - 1).nanos;
    }

    /** Returns how many nanoseconds old the record at an offset is at least, or 0 if it has not been seen. */
    long ageOf(long offset, long now) {
        for (Sighting sighting : sightings) {
            if (offset < sighting.end) {
                return Math.max(0, now - sighting.nanos);
            }
        }
        return 0;
    }

    int size() {
        return sightings.size();
    }
}
