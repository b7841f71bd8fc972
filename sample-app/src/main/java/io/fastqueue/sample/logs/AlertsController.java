package io.fastqueue.sample.logs;

import io.fastqueue.spring.listener.QueueListener;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Stands in for a pager: it gets alerts no faster than their queue's rate, and shows the latest first. */
@RestController
class AlertsController {

    private static final int KEPT = 100;

    private final Deque<Alert> latest = new ArrayDeque<>();

    @QueueListener("alerts")
    synchronized void deliver(Alert alert) {
        if (alert.madeUp()) {
            return;
        }
        latest.addFirst(alert);
        if (latest.size() > KEPT) {
            latest.removeLast();
        }
    }

    @GetMapping("/alerts")
    synchronized List<Alert> latest() {
        return List.copyOf(latest);
    }
}
