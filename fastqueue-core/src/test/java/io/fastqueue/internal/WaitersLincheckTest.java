package io.fastqueue.internal;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.fastqueue.testing.Scripts;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuarantee.GuaranteeBuilder;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Model-checks the wake-up protocol with naps, which a whole queue never reaches on Lincheck's frozen clock. Each script
 * releases as many permits as it waits for, so a thread that stays parked has lost a wake-up.
 */
@Timeout(600)
class WaitersLincheckTest {

    /** What runs first, then what each thread does. */
    private static final List<String> SCRIPTS = List.of(
            // A signal races the end of a nap, and the park after it.
            "release 0 | napAndAcquire | release 1",
            // A napper that succeeds owes a parked thread the signal that it held back.
            "release 0 | parkAndAcquire | release 2, napAndAcquire",
            // Two naps overlap, and whichever ends last signals.
            "release 0 | parkAndAcquire | napAndAcquire | release 3, napAndAcquire");

    /** A semaphore made of {@link Waiters}. */
    public static final class Permits {
        private final AtomicInteger free = new AtomicInteger();
        private final Waiters waiters = new Waiters(() -> free.get() > 0, () -> 0, () -> 0);
        private final WaitStrategy napping = Strategies.napping();

        public void release(int count) {
            free.addAndGet(count);
            waiters.signal();
        }

        public boolean parkAndAcquire() throws InterruptedException {
            return waiters.begin(Waiters.FOREVER, this::delay).retry(this::tryAcquire);
        }

        public boolean napAndAcquire() throws InterruptedException {
            return new Waiter(waiters, napping, Waiters.FOREVER, this::delay).retry(this::tryAcquire);
        }

        private long delay() {
            return free.get() > 0 ? 0 : Waiters.FOREVER;
        }

        private boolean tryAcquire() {
            return free.getAndUpdate(permits -> Math.max(0, permits - 1)) > 0;
        }
    }

    @Test
    void noInterleavingOfNapsLosesAWakeUp() {
        ModelCheckingOptions options = new ModelCheckingOptions()
                // Lincheck freezes the clock by which a spin ends, and by which a waiter decides to park.
                .addGuarantee(methods(Backoff.class, "spin", "maySpin").ignore())
                .addGuarantee(methods(Waiter.class, "remaining").ignore())
                // Lincheck ends every park at once, which hides a lost wake-up, except in a muted method.
                .addGuarantee(methods(Waiters.class, "park").mute$lincheck())
                .invocationsPerIteration(100 * Integer.getInteger("fastqueue.depth", 1))
                .iterations(0)
                .verifier(EpsilonVerifier.class)
                .minimizeFailedScenario(false); // without one of its calls, a script may wait for ever
        for (String script : SCRIPTS) {
            options.addCustomScenario(Scripts.scenario(Permits.class, script, "release 0"));
        }
        options.check(Permits.class);
    }

    private static GuaranteeBuilder methods(Class<?> owner, String... names) {
        return forClasses(owner.getName()).methods(names);
    }
}
