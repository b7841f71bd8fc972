package io.fastqueue.worker.internal.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import org.junit.jupiter.api.Test;

class StaleElementsTest {

    private record Fixed(boolean isStale) implements Acknowledgment {
        @Override
        public void done() {
            throw new AssertionError("done");
        }

        @Override
        public void failed(Failure failure) {
            throw new AssertionError("failed");
        }
    }

    /** Capital letters are stale. */
    private static Batch batchOf(String letters) {
        Batch batch = new Batch(0);
        for (int i = 0; i < letters.length(); i++) {
            char letter = letters.charAt(i);
            batch.add(letter, i, i, new Envelope(null, null, new Fixed(Character.isUpperCase(letter))));
        }
        return batch;
    }

    @Test
    void theRestOfABatchKeepsItsOrderNumbersAndEnvelopes() {
        Batch batch = batchOf("aBcDEf");

        assertThat(batch.skipStale(6)).isEqualTo(3);

        assertThat(batch.copyOfNext(batch.remaining())).containsExactly('a', 'c', 'f');
        assertThat(batch.sequence(batch.position + 1)).isEqualTo(2);
        assertThat(batch.bytes(batch.position + 1)).isEqualTo(2);
    }

    @Test
    void aResultIsStaleOnlyIfAllThatItCameFromIs() {
        Batch results = batchOf("xy");

        Lineage.passOn(batchOf("Ab"), 2, results, 0, input -> {});
        Lineage.passOn(batchOf("AB"), 2, results, 1, input -> {});

        assertThat(results.skipStale(2)).isOne();
        assertThat(results.copyOfNext(1)).containsExactly('x');
    }
}
