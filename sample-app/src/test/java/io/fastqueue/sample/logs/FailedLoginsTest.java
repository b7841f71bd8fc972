package io.fastqueue.sample.logs;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import org.junit.jupiter.api.Test;

class FailedLoginsTest {

    private final IQueue<Alert> alerts = new CQueue<>(8192);
    private final FailedLogins logins = new FailedLogins();
    private final Alarm alarm = new Alarm(alerts);

    @Test
    void alertsOnceAtEachPowerOfTen() {
        for (int i = 0; i < 200; i++) {
            alarm.check(new Event(new Line("file", i + 1, ""), Event.Kind.PARSED, 3, "192.0.2.1"));
        }

        assertThat(alerts.tryPopBulk(10)).extracting(Alert::count).containsExactly(6L, 51L, 501L);
    }

    @Test
    void madeUpFailuresDoNotBringAnAddressOfAFileCloserToAnAlert() {
        alarm.check(new Event(Line.madeUp(""), Event.Kind.PARSED, 4, "203.0.113.1"));
        alarm.check(new Event(new Line("file", 1, ""), Event.Kind.PARSED, 4, "203.0.113.1"));

        assertThat(alerts.size()).isZero();
    }

    @Test
    void endlessSourcesAreForgottenButLoudOnesAndTheTotalAreNot() {
        logins.add("192.0.2.1", 2);
        for (int i = 0; i < 2 * FailedLogins.MAX_SOURCES; i++) {
            logins.add("source-" + i, 1);
        }

        assertThat(logins.top(Integer.MAX_VALUE))
                .hasSizeLessThanOrEqualTo(FailedLogins.MAX_SOURCES)
                .startsWith(new FailedLogins.Source("192.0.2.1", 2));
        assertThat(logins.total()).isEqualTo(2 + 2 * FailedLogins.MAX_SOURCES);
    }
}
