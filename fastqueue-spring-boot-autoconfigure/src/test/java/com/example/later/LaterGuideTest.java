package com.example.later;

import static com.example.Instance.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.Guide;
import com.example.Instance;
import io.fastqueue.spring.listener.QueueListeners;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class LaterGuideTest {

    @Test
    void anUnpaidBookingExpiresAndABurstOfChangesIsIndexedOnce(@TempDir Path folder, CapturedOutput log)
            throws Exception {
        // The listeners start after the requests, so that a slow machine cannot part a booking from its payment.
        try (Instance service = new Guide("later-or-once.md", BookingApplication.class, folder)
                .start(
                        "bookings.time-to-pay=500ms",
                        "fastqueue.queues.changes.listener.coalesce=300ms",
                        "fastqueue.defaults.listener.auto-startup=false")) {
            assertThat(service.curl("/bookings/1").statusCode()).isEqualTo(200);
            assertThat(service.curl("/bookings/1/payment").statusCode()).isEqualTo(200);
            assertThat(service.curl("/bookings/2").statusCode()).isEqualTo(200);
            QueueListeners listeners = service.bean(QueueListeners.class);
            listeners.of("changes").start();
            listeners.of("expiries").start();

            await().until(() -> listeners.of("expiries").stats().handled() == 2);
            await().untilAsserted(() -> assertThat(log).contains("Indexed booking 2 as EXPIRED"));
            service.awaitIdle();

            assertThat(log.getOut()).containsOnlyOnce("Indexed booking 1").contains("Indexed booking 1 as PAID");
            assertThat(service.post("/bookings/2/payment", "text/plain", "").statusCode())
                    .isEqualTo(409);
        }
    }
}
