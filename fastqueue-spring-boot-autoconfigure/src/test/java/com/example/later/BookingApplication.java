package com.example.later;

import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@SpringBootApplication
public class BookingApplication {
    public static void main(String[] args) {
        SpringApplication.run(BookingApplication.class, args);
    }
}

record Expiry(long bookingId) {}

record Change(long bookingId) {}

@RestController
class Bookings {
    private static final Logger log = LoggerFactory.getLogger(Bookings.class);

    private final JdbcTemplate jdbc;
    private final IQueue<Expiry> expiries;
    private final IQueue<Change> changes;
    private final Duration timeToPay;

    // The parameters' names, expiries and changes, select the queues.
    Bookings(
            JdbcTemplate jdbc,
            IQueue<Expiry> expiries,
            IQueue<Change> changes,
            @Value("${bookings.time-to-pay}") Duration timeToPay) {
        this.jdbc = jdbc;
        this.expiries = expiries;
        this.changes = changes;
        this.timeToPay = timeToPay;
    }

    @PostMapping("/bookings/{id}")
    @Transactional
    public void book(@PathVariable long id) {
        jdbc.update("insert into bookings (id, status) values (?, 'OPEN')", id);
        require(expiries.pushAfter(new Expiry(id), timeToPay));
        require(changes.push(new Change(id)));
    }

    @PostMapping("/bookings/{id}/payment")
    @Transactional
    public void pay(@PathVariable long id) {
        if (!close(id, "PAID")) {
            throw new ResponseStatusException(HttpStatus.CONFLICT);
        }
    }

    /** Runs when the time to pay is over. It leaves a paid booking as it is. */
    @QueueListener("expiries")
    @Transactional
    public void expire(Expiry expiry) {
        close(expiry.bookingId(), "EXPIRED");
    }

    /** Runs once for a burst of changes to one booking, so it reads the current state. */
    @QueueListener("changes")
    public void reindex(Change change) {
        long id = change.bookingId();
        String status = jdbc.queryForObject("select status from bookings where id = ?", String.class, id);
        log.info("Indexed booking {} as {}", id, status); // update your search index here
    }

    private boolean close(long id, String status) {
        boolean wasOpen =
                jdbc.update("update bookings set status = ? where id = ? and status = 'OPEN'", status, id) > 0;
        if (wasOpen) {
            require(changes.push(new Change(id)));
        }
        return wasOpen;
    }

    /** Rolls the transaction back if a queue was full. */
    private static void require(boolean accepted) {
        if (!accepted) {
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE);
        }
    }
}
