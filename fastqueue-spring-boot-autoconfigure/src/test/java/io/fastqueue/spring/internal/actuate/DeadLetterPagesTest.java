package io.fastqueue.spring.internal.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog.Page;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeadLetterPagesTest {

    private static DeadLetterSummary letter(long id, Throwable error) {
        return new DeadLetterSummary(id, Instant.EPOCH, "store", 1, error, null);
    }

    @Test
    void anIdThatJavaScriptWouldRoundIsText() {
        long unsafe = 1L << 53;
        List<DeadLetterSummary> letters =
                List.of(letter(unsafe - 1, new IOException()), letter(unsafe, new IOException()));

        Object page = DeadLetterPages.describe(new Page(letters, unsafe, Map.of()), false);

        assertThat(JsonPath.<List<Object>>read(page, "letters[*].id")).containsExactly(unsafe - 1, "9007199254740992");
        assertThat(JsonPath.<Object>read(page, "next")).isEqualTo("9007199254740992");
    }

    @Test
    void aWrappedErrorHasItsRootCauseWhoseMessageIsGuardedLikeItsOwn() {
        Throwable error = new IllegalStateException("Not sent", new RuntimeException(new IOException("No stock")));
        Page page = new Page(List.of(letter(1, error)), null, Map.of());

        assertThat(JsonPath.<Map<String, Object>>read(DeadLetterPages.describe(page, true), "letters[0]"))
                .containsAllEntriesOf(
                        Map.of("message", "Not sent", "cause", "java.io.IOException", "causeMessage", "No stock"));
        assertThat(JsonPath.<Map<String, Object>>read(DeadLetterPages.describe(page, false), "letters[0]"))
                .containsEntry("cause", "java.io.IOException")
                .doesNotContainKeys("message", "causeMessage");
    }

    @Test
    void anErrorThatCannotGiveItsMessageIsListedWithout() {
        class BrokenException extends Exception {
            private static final long serialVersionUID = 1L;

            @Override
            public String getMessage() {
                throw new IllegalStateException();
            }
        }

        Object page =
                DeadLetterPages.describe(new Page(List.of(letter(1, new BrokenException())), null, Map.of()), true);

        assertThat(JsonPath.<Map<String, Object>>read(page, "letters[0]"))
                .containsEntry("error", BrokenException.class.getName())
                .doesNotContainKey("message");
    }
}
