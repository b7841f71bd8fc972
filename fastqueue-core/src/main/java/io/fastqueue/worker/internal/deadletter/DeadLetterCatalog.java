package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.RecordedException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Dead letters as an operator sees them: in pages, without their elements, and grouped by the {@linkplain
 * RecordedException#classNameOf class of their error}. The {@link DeadLetters} of every consumer and durable queue are one.
 */
public interface DeadLetterCatalog extends DeadLetters<Object> {

    /**
     * Some dead letters, and the counts of all.
     *
     * @param letters in the order of their ids
     * @param next the id after which the next page starts, or null if this is the last
     * @param errors how many dead letters there are of each error's class, those of other pages included
     */
    record Page(List<DeadLetterSummary> letters, @Nullable Long next, Map<String, Integer> errors) {

        /** The only page where there are no dead letters. */
        public static final Page EMPTY = new Page(List.of(), null, Map.of());
    }

    /** Returns the catalog of a consumer's or durable queue's dead letters. */
    static DeadLetterCatalog of(DeadLetters<?> deadLetters) {
        return (DeadLetterCatalog) deadLetters;
    }

    /**
     * Returns up to {@code limit} dead letters with ids above {@code after}, which need not be in use. Its cost does not
     * grow with the other dead letters, and it decodes no element.
     */
    Page page(long after, int limit);

    /** Like {@link #replay()}, for some of the dead letters. */
    int replay(DeadLetterSelection selection);

    /** Like {@link #discard()}, for some of the dead letters. It decodes no element. */
    int discard(DeadLetterSelection selection);

    @Override
    default int replay() {
        return replay(DeadLetterSelection.ALL);
    }

    @Override
    default int replay(Collection<Long> ids) {
        return replay(DeadLetterSelection.of(ids));
    }

    @Override
    default int discard() {
        return discard(DeadLetterSelection.ALL);
    }

    @Override
    default int discard(Collection<Long> ids) {
        return discard(DeadLetterSelection.of(ids));
    }
}
