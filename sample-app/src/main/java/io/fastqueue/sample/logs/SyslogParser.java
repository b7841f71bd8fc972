package io.fastqueue.sample.logs;

import io.fastqueue.sample.logs.Event.Kind;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads lines as rsyslog and journalctl write them. */
final class SyslogParser {

    /**
     * A timestamp, traditional or ISO, the host, and the tag with or without a pid. Before them may be the zeros that a
     * crash leaves in a log, or the byte order mark of a file that was appended.
     */
    private static final Pattern HEADER = Pattern.compile("""
            [\\s\\x00\\uFEFF]*+
            (?: [^\\s\\d]{2,9}+ \\s++ \\d\\d?+ \\s | \\d{4}-\\d\\d-\\d\\dT ) \\d\\d:\\d\\d:\\d\\d \\S*+
            \\s++ \\S++
            \\s++ (?<tag> [^\\s\\[:]++ ) (?: \\[\\d++] )?+ : \\s*+
            """, Pattern.COMMENTS);

    /** A password is asked for by either method. A key that is not accepted is no failed login, as a client tries several. */
    private static final String FAILED = "Failed (?:password|keyboard-interactive(?:/\\w++)?+)";

    private static final Pattern START_OF_FAILURE =
            Pattern.compile("(?:message repeated \\d++ times: \\[ ?)?" + FAILED);

    /** The user's name is the client's to choose, so only the last "from" of the line is believed. */
    private static final Pattern FAILED_PASSWORD = Pattern.compile(
            "(?:message repeated (?<times>\\d{1,9}) times: \\[ ?)?" + FAILED
                    + " for .* from (?<source>\\S{1,64}) port \\d++(?: ssh2)?+ ?]?\\s*+",
            Pattern.DOTALL);

    /** The time, host and tag of a header, anywhere in a text. */
    private static final Pattern ANY_HEADER =
            Pattern.compile("\\d\\d:\\d\\d:\\d\\d\\S{0,16}+ \\S{1,255}+ [^\\s:]{1,64}+: ");

    private SyslogParser() {}

    static Event parse(Line line) {
        String text = line.text();
        Matcher matcher = HEADER.matcher(text);
        if (!matcher.lookingAt()) {
            return new Event(line, text.isBlank() ? Kind.BLANK : Kind.UNPARSED);
        }
        String tag = matcher.group("tag");
        if (!tag.equals("sshd") && !tag.equals("sshd-session")) {
            return new Event(line, Kind.PARSED);
        }
        Matcher message = FAILED_PASSWORD.matcher(text).region(matcher.end(), text.length());
        if (!message.matches()) {
            boolean sourceIsCutOff = START_OF_FAILURE
                    .matcher(text)
                    .region(matcher.end(), text.length())
                    .lookingAt();
            return new Event(line, sourceIsCutOff ? Kind.UNPARSED : Kind.PARSED);
        }
        String times = message.group("times");
        return new Event(line, Kind.PARSED, times == null ? 1 : Integer.parseInt(times), message.group("source"));
    }

    /** Returns whether a text is several lines that have lost their line ends. */
    static boolean isRunTogether(CharSequence text) {
        return ANY_HEADER.matcher(text).results().limit(2).count() == 2;
    }

    static boolean isLogLine(String text) {
        return HEADER.matcher(text).lookingAt();
    }
}
