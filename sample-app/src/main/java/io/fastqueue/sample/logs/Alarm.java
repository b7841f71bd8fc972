package io.fastqueue.sample.logs;

import io.fastqueue.IQueue;
import java.time.Instant;
import org.springframework.stereotype.Component;

/** Raises an alert when an address reaches 5 failed logins, and again at every tenfold. */
@Component
class Alarm {

    private static final int FIRST_ALERT = 5;

    private final IQueue<Alert> alerts;
    private final FailedLogins uploaded = new FailedLogins();
    private final FailedLogins generated = new FailedLogins();

    Alarm(IQueue<Alert> alerts) {
        this.alerts = alerts;
    }

    synchronized void check(Event event) {
        boolean madeUp = event.line().wasMadeUp();
        long count = (madeUp ? generated : uploaded).add(event.source(), event.failedLogins());
        if (level(count) > level(count - event.failedLogins())) {
            alerts.push(new Alert(Instant.now(), event.source(), count, madeUp));
        }
    }

    private static int level(long count) {
        return count < FIRST_ALERT ? 0 : 1 + level(count / 10);
    }
}
