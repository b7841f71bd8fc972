package io.fastqueue.worker.internal;

import io.fastqueue.PushContext;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.RecordedException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Dead letters as an operator sees them: in pages, without their elements, and grouped by the {@linkplain
 * RecordedException#classNameOf class of their error}. The {@link DeadLetters} of every consumer and durable queue are one.
 */
public interface DeadLetterCatalog {

    /** A {@link DeadLetter} without its element. */
    record Summary(
            long id,
            Instant failedAt,
            String stage,
            int attempts,
            Throwable error,
            @Nullable PushContext context) {

        /** Returns the start of the error's message, which may quote the element, or null if it has none. */
        public @Nullable String message(int maxLength) {
            return Messages.of(error, maxLength);
        }
    }

    /**
     * Some letters, and the counts of all.
     *
     * @param letters in the order of their ids
     * @param next the id after which the next page starts, or null if this is the last
     * @param errors how many letters there are of each error's class, those of other pages included
     */
    record Page(List<Summary> letters, @Nullable Long next, Map<String, Integer> errors) {

        /** The only page where there are no letters. */
        public static final Page EMPTY = new Page(List.of(), null, Map.of());
    }

    /** Returns the catalog of a consumer's or durable queue's letters. */
    static DeadLetterCatalog of(DeadLetters<?> letters) {
        return (DeadLetterCatalog) letters;
    }

    /**
     * Returns up to {@code limit} letters with ids above {@code after}, which need not be that of a letter. Its cost does
     * not grow with the other letters, and it decodes no element.
     */
    Page page(long after, int limit);

    /** Like {@link DeadLetters#replay()}, for the letters whose error has a class of exactly that name. */
    int replayGroup(String errorClass);

    /** Like {@link DeadLetters#discard()}, for the letters whose error has a class of exactly that name. */
    int discardGroup(String errorClass);
}
