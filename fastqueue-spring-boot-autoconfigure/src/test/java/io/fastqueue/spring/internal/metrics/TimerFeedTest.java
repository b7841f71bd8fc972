package io.fastqueue.spring.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;

import io.fastqueue.worker.internal.stats.Tally;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.Test;

class TimerFeedTest {

    private final TimerFeed feed = new TimerFeed(mock(ScheduledExecutorService.class));
    private final Tally tally = new Tally();
    private final Timer timer = new SimpleMeterRegistry().timer("calls");

    /** Connects timers and does one round. */
    private void feed(Timer... timers) {
        for (Timer each : timers) {
            feed.connect(tally, each);
        }
        feed.feedAll();
    }

    @Test
    void eachRegistryGetsASampleOnceForEachCallThatItStandsFor() {
        Timer other = new SimpleMeterRegistry().timer("calls");
        tally.add(100, 999);
        tally.add(5000, 1);

        feed(timer, other, timer);

        assertThat(new Timer[] {timer, other}).allSatisfy(each -> {
            assertThat(each.count()).isEqualTo(1000);
            assertThat(each.totalTime(NANOSECONDS)).isEqualTo(104_900);
        });
    }

    @Test
    void aBusyRoundIsBoundedAndKeepsItsProportions() {
        for (int i = 0; i < 1000; i++) {
            tally.add(i % 2 == 0 ? 0 : 1, i % 2 == 0 ? 9000 : 1000);
        }

        feed(timer);

        assertThat(timer.count()).isCloseTo(TimerFeed.MAX_RECORDS, within(1L));
        assertThat(timer.mean(NANOSECONDS)).isCloseTo(0.1, within(0.001));
    }

    @Test
    void aTimerThatThrowsCostsTheOthersNothing() {
        Timer broken = mock(Timer.class);
        doThrow(new IllegalStateException("broken")).when(broken).record(anyLong(), any());
        tally.add(100, 1);

        feed(broken, timer);

        assertThat(timer.count()).isOne();
    }
}
