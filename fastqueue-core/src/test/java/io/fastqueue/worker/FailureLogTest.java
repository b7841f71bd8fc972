package io.fastqueue.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class FailureLogTest extends ConsumerFixture {

    @Test
    void anExceptionIsLoggedAsItWasThrownInTheContextOfItsPush() throws Exception {
        List<String> traces = new CopyOnWriteArrayList<>();
        logs.afterEachLine(() -> traces.add(TRACE.get()));
        pushTraced("a", "b");

        run(DEFAULTS, n -> {
            if (n == 1) {
                throw new IllegalStateException("400", new IOException("vat id missing"));
            }
        });

        assertThat(logs.lines())
                .singleElement()
                .asString()
                .startsWith("WARNING")
                .contains("'orders'", "IllegalStateException: 400", "IOException: vat id missing", "FailureLogTest");
        assertThat(traces).containsExactly("b");
    }

    @Test
    void anErrorThatIsRetriedIsLoggedOnce() throws Exception {
        push(0, 2);

        run(options -> options.retry(new Retry(5, Duration.ZERO, Duration.ZERO)), n -> {
            if (n == 0 && Retry.currentAttempt() < 3) {
                throw new IOException("503");
            }
        });

        assertThat(logs.lines()).singleElement().asString().contains("attempt 1 of 5", "IOException: 503");
    }

    @Test
    void aFloodOfOneErrorHidesNoOtherClassCauseOrPlace() throws Exception {
        push(0, 104);

        run(DEFAULTS, n -> {
            Objects.requireNonNull(n == 100 ? null : n, "no account");
            Objects.requireNonNull(n == 101 ? null : n, "no address");
            IOException flood = new IOException("flood");
            throw n == 102 ? new UncheckedIOException("wrapped", flood) : flood;
        });

        assertThat(logs.lines()).hasSize(4);
        assertThat(logs.lines().toString()).contains("flood", "no account", "no address", "wrapped");
    }
}
