package io.fastqueue.sample.logs;

import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.UNSUPPORTED_MEDIA_TYPE;

import java.io.Closeable;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Splits a log into lines as it arrives, at LF, CRLF or CR. Unlike {@code BufferedReader} it bounds a line's length. It
 * gives out nothing until it has seen a syslog line, so that none of another kind of file is counted.
 */
final class LogReader implements Closeable {

    static final int MAX_LINE_LENGTH = 65_536;

    /** The first syslog line must come within so many characters. */
    private static final int MAX_PREAMBLE = 1_000_000;

    private static final String NO_LINE_ENDS = "It has no line ends, which curl keeps only with --data-binary.";

    private static final String BINARY =
            "The file is binary data, such as an image or an archive. Send a log as text, plain or gzipped.";
    private static final String NO_MARK =
            "The file seems to be UTF-16 without a byte order mark. Save it as UTF-8, or with that mark.";

    /** Read as UTF-8, a line of such a file has a zero beside each character of its first word. */
    private static final Pattern UNMARKED_UTF_16 = Pattern.compile("^\\x00?(?:\\p{Print}\\x00){4}");

    /** One line, which is empty if it was too long. */
    record Text(String value, boolean tooLong) {}

    private final Reader in;
    private final char[] buffer = new char[32_768];
    private final StringBuilder line = new StringBuilder();
    private final List<Text> lines = new ArrayList<>();
    private long characters;
    private boolean afterCarriageReturn;
    private boolean ended;
    private boolean isLog;
    private boolean hasText;

    LogReader(Reader in) {
        this.in = in;
    }

    /** Returns the lines that have arrived, and none only at the end. */
    List<Text> next() throws IOException {
        while (!ended && (lines.isEmpty() || !isLog)) {
            read();
            if (!isLog && (ended || characters > MAX_PREAMBLE)) {
                throw notALog();
            }
        }
        List<Text> arrived = List.copyOf(lines);
        lines.clear();
        return arrived;
    }

    private Refusal notALog() {
        if (ended && !hasText) {
            return new Refusal(BAD_REQUEST, "The file is empty.");
        }
        String where = ended ? "" : " in its first million characters";
        String hint = lines.size() <= 1 && characters > MAX_LINE_LENGTH
                ? NO_LINE_ENDS
                : "One looks like 'Jan 12 03:04:05 host sshd[812]: message'.";
        return new Refusal(UNSUPPORTED_MEDIA_TYPE, "The file has no syslog line" + where + ". " + hint);
    }

    private void read() throws IOException {
        int length = in.read(buffer);
        ended = length < 0;
        int start = 0;
        for (int i = 0; i < length; i++) {
            char c = buffer[i];
            if (c == '\r' || c == '\n') {
                append(start, i);
                start = i + 1;
                if (c == '\r' || !afterCarriageReturn) {
                    endLine();
                }
            }
            afterCarriageReturn = c == '\r';
        }
        if (!ended) {
            append(start, length);
            characters += length;
        } else if (!isLog && lines.isEmpty() && SyslogParser.isRunTogether(line)) {
            throw new Refusal(UNSUPPORTED_MEDIA_TYPE, "The file's lines run together. " + NO_LINE_ENDS);
        } else if (!line.isEmpty()) {
            endLine();
        }
    }

    /** Keeps one character more than a line may have, which marks it as too long. */
    private void append(int start, int end) {
        line.append(buffer, start, Math.min(end - start, MAX_LINE_LENGTH + 1 - line.length()));
    }

    private void endLine() throws Refusal {
        String text = line.toString();
        line.setLength(0);
        boolean tooLong = text.length() > MAX_LINE_LENGTH;
        if (!isLog) {
            isLog = !tooLong && SyslogParser.isLogLine(text);
            hasText |= !text.isBlank();
            if (!isLog && text.indexOf('\0') >= 0) {
                throw new Refusal(
                        UNSUPPORTED_MEDIA_TYPE, UNMARKED_UTF_16.matcher(text).find() ? NO_MARK : BINARY);
            }
        }
        lines.add(new Text(tooLong ? "" : text, tooLong));
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
