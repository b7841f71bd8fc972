package io.fastqueue.sample.logs;

import java.io.IOException;
import org.springframework.http.HttpStatus;

/** Stops an upload. Its message tells the sender why. */
final class Refusal extends IOException {

    private static final long serialVersionUID = 1;

    private final HttpStatus status;

    Refusal(HttpStatus status, String message) {
        super(message);
        this.status = status;
    }

    HttpStatus status() {
        return status;
    }
}
