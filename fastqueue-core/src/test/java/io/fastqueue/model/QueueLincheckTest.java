package io.fastqueue.model;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.fastqueue.Implementation;
import io.fastqueue.internal.Backoff;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.testing.Scripts;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuarantee.GuaranteeBuilder;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Options;
import org.jetbrains.lincheck.datastructures.StressOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs whole queues of three slots under Lincheck, and judges them by {@link Steps}. A script gives the overflow policy
 * and what runs first, then what each thread does. In every order of its calls, each that waits has reason to end, so a
 * thread that stays parked has lost a wake-up.
 */
@Timeout(3600)
class QueueLincheckTest {

    private static final List<String> RACES = List.of(
            // Close against a bare push, against pushes that take the admission lock, and against an eviction.
            "REJECT | push 1 | close, isClosed",
            "REJECT, budget 4 | tryPushBulk 2 1, push 2 | close, size, tryPopBulk 3",
            "DROP_OLDEST, tryPushBulk 3 0 | push 1 | close, size",
            // Nothing is evicted for a slot or for bytes that a consumer has made free.
            "DROP_OLDEST, tryPushBulk 3 0 | push 1, size | tryPop, tryPush 2",
            "DROP_OLDEST, budget 4, tryPushBulk 2 2 | push 2 | tryPop",
            "DROP_OLDEST, budget 4, tryPushBulk 3 1 | push 4, bytesUsed | tryPopBulk 2, push 0",
            // Bytes held for an element that finds no slot get no neighbour refused.
            "REJECT, budget 4, tryPushBulk 3 0 | tryPush 4 | tryPop, tryPush 1",
            // A weightless element takes a slot from under a measured batch.
            "REJECT, budget 4, push 1 | tryPushBulk 3 1 | push 0, tryPop, bytesUsed",
            // Consumers race for the last element, and for the last token.
            "REJECT, rate 1 2, push 1 | tryPop, push 2, tryPop | tryPopBulk 2, tick",
            "REJECT, rate 1 2, tryPushBulk 3 0 | tryPopBulk 2 | tryPop, tick, popUpTo 2",
            // A batch wants no more than was ever there at once.
            "REJECT, rate 1 3, tryPushBulk 2 0 | tryPopBulk 3 | tryPop, push 1",
            // Tokens that are spent while the limit changes stay spent.
            "REJECT, rate 1 2, tryPushBulk 3 0 | tryPop, tryPop | rate 1 3, tryPop");

    private static final List<String> WAITS = List.of(
            // A push against a park, a pop against a park, and each against close.
            "REJECT | waitPop, waitPopBulk 2 | push 1, push 2",
            "BLOCK, tryPushBulk 3 0 | push 1, waitPush 2 | tryPop, tryPopBulk 1",
            "REJECT | waitPop, waitPop | push 1, close",
            "BLOCK, tryPushBulk 3 0 | push 1 | close",
            // The first to wake passes the wake-up on.
            "REJECT | waitPop | waitPop | tryPushBulk 2 0",
            "BLOCK, budget 4, push 4 | push 2 | push 12 | tryPop",
            // A batch trickles in while both sides park.
            "REJECT, budget 2 | waitPushBulk 3 2 | waitPop, waitPopBulk 2, waitPop",
            // A producer that fits is woken behind one that does not.
            "BLOCK, budget 4, push 1, push 3 | push 4 | push 11, close | tryPop",
            // Bytes held for a moment hide a pop from a parked producer.
            "REJECT, budget 4, tryPushBulk 3 0 | waitPush 1 | closeIfPushed 4 | tryPop",
            // An eviction leaves bytes over.
            "DROP_OLDEST, budget 4, push 4 | waitPush 2 | push 1",
            // New limits reach those who wait.
            "BLOCK, budget 2, push 2 | push 1 | budget 3",
            "REJECT, ration 1, tryPushBulk 2 0 | waitPop, waitPop | rate 0 0",
            // The last element of a closed queue leaves while another consumer waits for a token.
            "REJECT, ration 1, push 1 | waitPop | waitPop | close");

    private static final List<String> SETTINGS = List.of(
            "REJECT",
            "DROP_OLDEST",
            "REJECT, budget 4",
            "DROP_OLDEST, budget 4",
            "REJECT, rate 1 2",
            "DROP_OLDEST, budget 4, rate 1 3");

    /** In these, {@code #} stands for a length and {@code @} for a weight. */
    private static final List<String> CALLS = List.of(
            "push @",
            "push 1@",
            "tryPush 2@",
            "tryPushBulk # @",
            "tryPop",
            "tryPop",
            "tryPopBulk #",
            "popUpTo #",
            "size",
            "bytesUsed",
            "tick",
            "close",
            "isClosed");

    /** An interleaving takes milliseconds, so the quick run leaves the locked store and random scripts to stress. */
    @Test
    @Tag("long")
    void everyInterleavingKeepsTheContract() {
        ModelCheckingOptions options = new ModelCheckingOptions()
                // Lincheck freezes the clock by which a spin ends, and by which a waiter decides to park.
                .addGuarantee(methods(Backoff.class, "spin", "maySpin").ignore())
                .addGuarantee(methods(Waiter.class, "remaining").ignore())
                // Lincheck ends every park at once, which hides a lost wake-up, except in a muted method.
                .addGuarantee(methods(Waiters.class, "park").mute$lincheck())
                // These run alone, and analysing them would take most of the time.
                .addGuarantee(methods(QueueOperations.class, "open", "counters").ignore())
                .invocationsPerIteration(100 * Depth.FACTOR);
        if (Depth.FACTOR == 1) {
            check(options, 0, Implementation.CQUEUE);
        } else {
            check(options, Depth.FACTOR * 2, Implementation.values());
        }
    }

    @Test
    void realThreadsKeepTheContract() {
        check(
                new StressOptions().invocationsPerIteration(20 * Depth.FACTOR),
                6 * Depth.FACTOR,
                Implementation.values());
    }

    /** Selects the named methods of a class, or all of them. */
    private static GuaranteeBuilder methods(Class<?> owner, String... names) {
        return names.length == 0
                ? forClasses(owner.getName()).allMethods()
                : forClasses(owner.getName()).methods(names);
    }

    private static void check(Options<?, ?> options, int randomScripts, Implementation... implementations) {
        List<String> scripts = new ArrayList<>(RACES);
        scripts.addAll(WAITS);
        Random random = new Random(1);
        for (int i = 0; i < randomScripts; i++) {
            scripts.add(randomScript(SETTINGS.get(i % SETTINGS.size()), random));
        }
        for (String script : scripts) {
            for (Implementation implementation : implementations) {
                options.addCustomScenario(Scripts.scenario(
                        QueueOperations.class, "open " + implementation + " " + script, "counters, popUpTo 3, size"));
            }
        }
        options.iterations(0)
                .verifier(StepVerifier.class)
                .minimizeFailedScenario(false) // without one of its calls, a script may wait for ever
                .check(QueueOperations.class);
    }

    private static String randomScript(String settings, Random random) {
        StringBuilder script = new StringBuilder(settings + ", tryPushBulk " + random.nextInt(4) + " 1");
        int callsPerThread = 2 + random.nextInt(2);
        for (int call = 0; call < 6; call++) {
            script.append(call % callsPerThread == 0 ? " | " : ", ")
                    .append(CALLS.get(random.nextInt(CALLS.size()))
                            .replace("#", String.valueOf(2 + random.nextInt(2)))
                            .replace("@", String.valueOf(random.nextInt(4))));
        }
        return script.toString();
    }
}
