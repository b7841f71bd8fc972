package io.fastqueue.sample.logs;

/**
 * What one log line says.
 *
 * @param failedLogins how many wrong passwords it reports, which is more than one for a repeated message
 * @param source the address that they came from
 */
record Event(Line line, Kind kind, int failedLogins, String source) {

    enum Kind {
        BLANK,
        UNPARSED,
        PARSED
    }

    Event(Line line, Kind kind) {
        this(line, kind, 0, "");
    }

    boolean isFailedLogin() {
        return failedLogins > 0;
    }
}
