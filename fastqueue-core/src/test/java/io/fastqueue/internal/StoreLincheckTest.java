package io.fastqueue.internal;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.fastqueue.testing.Scripts;
import java.util.List;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Model-checks tiny stores, over random scenarios and over ones aimed at the delicate steps. Lincheck assumes
 * sequential consistency, so this checks the algorithms and not their fences.
 */
@Timeout(600)
@Tag("long")
class StoreLincheckTest {

    /** What runs first, then what each thread does. The store is drained and refilled afterwards. */
    private static final List<String> AIMED = List.of(
            // Producers race for the last slots, and to link a segment.
            "offerAll 2 1 | offer 1, offer 2 | offerAll 2 2, poll",
            // A consumer meets a slot that is claimed but not written.
            "offer 1, poll | offerAll 2 1 | offer 2, poll, pollAll 3",
            // A segment is retired while the batch that began in it is still being written.
            "offer 1, poll | offerAll 2 1 | poll, poll",
            // Consumers race across the end of a segment.
            "offerAll 3 1 | pollAll 3, offer 1 | poll, pollAt 1, pollAll 2",
            // Segments are retired under a stalled producer, then under a stalled consumer.
            "offer 1 | offerAll 3 1 | offerAll 2 2, pollAll 3, offerAll 2 3, pollAll 2",
            "offer 1 | offer 2 | offerAll 2 2, pollAll 3, offer 3, poll",
            "offerAll 3 1 | pollAll 3 | pollAll 3, offerAll 3 2, pollAll 2",
            // Close races both kinds of offer.
            "offer 1 | offer 2, offerAll 2 1 | close, size, pollAll 3",
            // The size is read while both ends move.
            "offerAll 2 1 | size, size | poll, offer 1, poll, offer 2");

    /** Segments of two, with indexes that pass the largest {@code int}. */
    public static final class Segments extends StoreOperations {
        public Segments() {
            super(new SegmentStore(3, 2, Integer.MAX_VALUE - 1L, bytes -> {}));
        }
    }

    /** Every call changes segment, and a batch spans several. */
    public static final class OneSlotSegments extends StoreOperations {
        public OneSlotSegments() {
            super(new SegmentStore(3, 1, 0, bytes -> {}));
        }
    }

    public static final class Locked extends StoreOperations {
        public Locked() {
            super(new LockedStore(3, 2, Integer.MAX_VALUE - 1L, bytes -> {}));
        }
    }

    public static final class LockedOneSlotSegments extends StoreOperations {
        public LockedOneSlotSegments() {
            super(new LockedStore(3, 1, 0, bytes -> {}));
        }
    }

    public static final class ModelOf3 extends StoreModel {
        public ModelOf3() {
            super(3);
        }
    }

    @Test
    void segmentStoreMatchesTheModel() {
        options(ModelOf3.class, AIMED, 20, 600).check(Segments.class);
    }

    @Test
    void segmentStoreMatchesTheModelWhenEveryCallChangesSegment() {
        options(ModelOf3.class, AIMED, 10, 500).check(OneSlotSegments.class);
    }

    @Test
    void lockedStoreMatchesTheModel() {
        options(ModelOf3.class, AIMED, 10, 200).check(Locked.class);
    }

    @Test
    void lockedStoreMatchesTheModelWhenEveryCallChangesSegment() {
        options(ModelOf3.class, AIMED, 0, 200).check(LockedOneSlotSegments.class);
    }

    private static ModelCheckingOptions options(
            Class<?> model, List<String> aimed, int randomScenarios, int interleavings) {
        ModelCheckingOptions options = new ModelCheckingOptions()
                .sequentialSpecification(model)
                .verifier(ShortBatchVerifier.class)
                // Lincheck freezes the clock by which a spin ends.
                .addGuarantee(forClasses(Backoff.class.getName())
                        .methods("spin", "maySpin")
                        .ignore())
                .actorsBefore(2)
                .threads(3)
                .actorsPerThread(2)
                .actorsAfter(2)
                .iterations(randomScenarios)
                .invocationsPerIteration(interleavings);
        for (String script : aimed) {
            options.addCustomScenario(
                    Scripts.scenario(StoreOperations.class, script, "pollAll 18, offerAll 4 9, poll"));
        }
        return options;
    }
}
