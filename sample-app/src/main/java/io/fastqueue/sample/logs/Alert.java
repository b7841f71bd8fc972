package io.fastqueue.sample.logs;

import java.time.Instant;

/** Says that an address has reached 5 failed logins, or 50, or 500 and so on. */
record Alert(Instant time, String address, long count, boolean madeUp) {}
