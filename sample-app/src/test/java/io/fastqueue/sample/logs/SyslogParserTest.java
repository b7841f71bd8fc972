package io.fastqueue.sample.logs;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.sample.logs.Event.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SyslogParserTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Jan 12 03:04:05 web-1 sshd[812]:",
                "Jan  2 03:04:05 web-1 sshd[812]:",
                "Jan 02 03:04:05 web-1 sshd:",
                "Jan 02 03:04:05.123456 web-1.example.org sshd-session[812]:",
                "Mär 02 03:04:05 web-1 sshd[812]:",
                "2027-01-02T03:04:05.123456+01:00 web-1 sshd[812]:",
                "2027-01-02T03:04:05+0100 web-1 sshd-session[812]:",
                "2027-01-02T03:04:05Z 2001:db8::7 sshd[812]:"
            })
    void readsEveryUsualHeader(String header) {
        assertParsed(header + " Failed password for root from 192.0.2.1 port 22 ssh2", Kind.PARSED, 1, "192.0.2.1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Failed password for invalid user admin from 192.0.2.1 port 4 ssh2                       | 1 | 192.0.2.1
            Failed password for invalid user  from 192.0.2.1 port 4 ssh2                            | 1 | 192.0.2.1
            Failed password for root from 2001:db8::1 port 4 ssh2                                   | 1 | 2001:db8::1
            Failed password for root from fe80::1%eth0 port 4 ssh2                                  | 1 | fe80::1%eth0
            message repeated 5 times: [ Failed password for root from 192.0.2.1 port 4 ssh2]        | 5 | 192.0.2.1
            Failed password for invalid user x from 192.0.2.9 port 1 ssh2 from 192.0.2.1 port 4 ssh2 | 1 | 192.0.2.1
            Failed keyboard-interactive/pam for invalid user x from 192.0.2.1 port 4 ssh2           | 1 | 192.0.2.1
            message repeated 2 times: [ Failed keyboard-interactive for x from 192.0.2.1 port 4 ssh2] | 2 | 192.0.2.1
            Failed publickey for root from 192.0.2.1 port 4 ssh2                                    | 0 | ''
            Accepted password for root from 192.0.2.1 port 4 ssh2                                   | 0 | ''
            Invalid user Failed password for x from 192.0.2.9 port 1                                | 0 | ''
            message repeated 2 times: [ Connection closed by 192.0.2.1 port 4]                      | 0 | ''
            """)
    void findsTheCountAndTheTrueSource(String message, int count, String source) {
        assertParsed("Jan  2 03:04:05 web-1 sshd[812]: " + message, Kind.PARSED, count, source);
    }

    @Test
    void believesOnlySshd() {
        assertParsed(
                "Jan  2 03:04:05 web-1 sudo: Failed password for root from 192.0.2.1 port 4 ssh2", Kind.PARSED, 0, "");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "no syslog at all",
                "Jan  2 03:04:05 web-1 sshd[812]: Failed keyboard-interactive/pam for root fr",
                "Jan  2 03:04:05 web-1 sshd[812]: Failed password for root fr",
                "Jan  2 03:04:05 web-1 sshd[812]: message repeated 2 times: [ Failed password for root fr"
            })
    void marksWhatItCannotRead(String text) {
        assertParsed(text, Kind.UNPARSED, 0, "");
    }

    @Test
    void marksABlankLine() {
        assertParsed(" \t", Kind.BLANK, 0, "");
    }

    private static void assertParsed(String text, Kind kind, int failedLogins, String source) {
        Line line = new Line("file", 1, text);
        assertThat(SyslogParser.parse(line)).isEqualTo(new Event(line, kind, failedLogins, source));
    }
}
