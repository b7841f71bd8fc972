package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out which input each result of a call is from, and gives it that input's context and acknowledgment.
 *
 * <p>For a call with several inputs that is known only if it returns the very objects that it got, as a sort or a filter does.
 * A position proves nothing, since the function may have reordered its list. Any other result can be from all the inputs: it
 * has a context only if they share one, and holds back the acknowledgment of each. An input that is not returned may have
 * been merged into any that is, so all the results hold back its acknowledgment. If such a result fails, a {@link
 * BatchAcknowledgment} finds its source.
 */
public final class Lineage {
    private Lineage() {}

    /**
     * Passes on what a batch's next {@code count} elements carry, to the results from index {@code first} on.
     *
     * @param scheduler takes an input back to the stage, if a result that may be from it fails
     */
    public static void passOn(Batch in, int count, Batch out, int first, Consumer<Batch> scheduler) {
        if (count == 1 && acknowledgmentAt(in, 0) instanceof BatchAcknowledgment.LoneCall call) {
            call.onReturn(out, first);
        }
        int results = out.size - first;
        if (count == 1 && results == 1) {
            return; // its envelope has travelled with it
        }
        if (results == 0) {
            for (int i = 0; i < count; i++) {
                acknowledge(acknowledgmentAt(in, i));
            }
            return;
        }
        int[] sources = count == 1 ? new int[results] : sourcesByIdentity(in, count, out, first);
        if (sources == null) {
            passOnJointly(in, count, out, first, scheduler);
        } else {
            passOnEach(in, count, out, first, sources, scheduler);
        }
    }

    /** Returns for each result the offset of the input that it is, or null unless all are inputs. */
    private static int @Nullable [] sourcesByIdentity(Batch in, int count, Batch out, int first) {
        IdentityHashMap<Object, Integer> unmatched = new IdentityHashMap<>(count);
        int[] nextOccurrence = new int[count];
        for (int i = count - 1; i >= 0; i--) {
            nextOccurrence[i] = Objects.requireNonNullElse(unmatched.put(in.element(in.position + i), i), i);
        }
        int[] sources = new int[out.size - first];
        for (int i = 0; i < sources.length; i++) {
            Object result = out.element(first + i);
            Integer source = unmatched.get(result);
            if (source == null || (isCanonical(result) && (source != i || sources.length != count))) {
                return null;
            }
            sources[i] = source;
            unmatched.put(result, nextOccurrence[source]);
        }
        return sources;
    }

    /** Returns whether the JVM has one instance of a value, which a function may also have computed from another input. */
    private static boolean isCanonical(Object value) {
        return value instanceof Enum
                || value instanceof Boolean
                || value instanceof Character
                || (value instanceof Number number && number.longValue() == number.byteValue());
    }

    private static void passOnEach(
            Batch in, int count, Batch out, int first, int[] sources, Consumer<Batch> scheduler) {
        int[] resultsOf = new int[count];
        for (int source : sources) {
            resultsOf[source]++;
        }
        Envelope[] envelopes = new Envelope[count];
        for (int i = 0; i < count; i++) {
            Acknowledgment own = acknowledgmentAt(in, i);
            envelopes[i] = new Envelope(
                    null,
                    Envelope.contextOf(in.envelope(in.position + i)),
                    own == null || resultsOf[i] == 0 ? null : JointAcknowledgment.of(List.of(own), resultsOf[i]));
        }
        Batch dropped = acknowledged(in, count, offset -> resultsOf[offset] == 0);
        BatchAcknowledgment merged =
                dropped.size == 0 ? null : new BatchAcknowledgment(dropped, resultsFrom(out, first), true, scheduler);
        for (int i = 0; i < sources.length; i++) {
            Envelope envelope = envelopes[sources[i]];
            Acknowledgment own = envelope.acknowledgment();
            if (own != null && merged != null) {
                envelope =
                        envelope.with(envelope.context(), JointAcknowledgment.of(List.of(own, merged.ofResult(i)), 1));
            }
            enclose(out, first + i, envelope);
        }
    }

    private static void passOnJointly(Batch in, int count, Batch out, int first, Consumer<Batch> scheduler) {
        Envelope shared = new Envelope(null, in.sharedContext(count), null);
        Batch inputs = acknowledged(in, count, offset -> true);
        BatchAcknowledgment joint =
                inputs.size == 0 ? null : new BatchAcknowledgment(inputs, resultsFrom(out, first), false, scheduler);
        for (int i = first; i < out.size; i++) {
            enclose(out, i, joint == null ? shared : shared.with(shared.context(), joint.ofResult(i - first)));
        }
    }

    /** Returns those of a call's inputs that have an acknowledgment, and whose offset passes a test. */
    private static Batch acknowledged(Batch in, int count, IntPredicate test) {
        Batch chosen = new Batch(0);
        for (int offset = 0; offset < count; offset++) {
            int index = in.position + offset;
            if (test.test(offset) && acknowledgmentAt(in, offset) != null) {
                chosen.add(in.element(index), in.sequence(index), in.bytes(index), in.envelope(index));
            }
        }
        return chosen;
    }

    private static Object[] resultsFrom(Batch out, int first) {
        return IntStream.range(first, out.size).mapToObj(out::element).toArray();
    }

    /**
     * Returns a copy of a batch for each branch. An element's acknowledgment then waits for all of them. An element that
     * comes again, after a failure or a stop, is left out of the branches that have finished with it.
     */
    static Batch[] fork(Batch results, List<Branch> branches) {
        Batch[] copies = new Batch[branches.size()];
        Arrays.setAll(copies, index -> new Batch(results.size));
        if (results.size == 0 || acknowledgmentAt(results, 0) == null) {
            Stream.of(copies).forEach(copy -> results.copyTo(copy, results.size));
            return copies;
        }
        for (int i = 0; i < results.size; i++) {
            Envelope own = Objects.requireNonNull(results.envelope(i));
            Acknowledgment acknowledgment = Objects.requireNonNull(own.acknowledgment());
            Set<String> remaining = acknowledgment.remainingStages();
            int wanting = 0;
            for (Branch branch : branches) {
                wanting += branch.isOnTheWayOf(remaining) ? 1 : 0;
            }
            Envelope shared = own.with(own.context(), JointAcknowledgment.of(List.of(acknowledgment), wanting));
            for (int index = 0; index < copies.length; index++) {
                if (branches.get(index).isOnTheWayOf(remaining)) {
                    copies[index].add(results.element(i), results.sequence(i), results.bytes(i), shared);
                }
            }
        }
        return copies;
    }

    /** Gives a result what an envelope holds. One that is traced stays so. */
    private static void enclose(Batch out, int index, Envelope envelope) {
        out.setEnvelope(
                index,
                out.envelope(index) instanceof CallObserver traced
                        ? traced.with(envelope.context(), envelope.acknowledgment())
                        : envelope);
    }

    private static @Nullable Acknowledgment acknowledgmentAt(Batch batch, int offset) {
        return Envelope.acknowledgmentOf(batch.envelope(batch.position + offset));
    }

    private static void acknowledge(@Nullable Acknowledgment acknowledgment) {
        if (acknowledgment != null) {
            acknowledgment.done();
        }
    }
}
