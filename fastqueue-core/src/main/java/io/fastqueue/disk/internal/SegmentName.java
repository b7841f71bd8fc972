package io.fastqueue.disk.internal;

import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a segment's file. A segment that was appended to the log has its id as its place there. One that was written to
 * replace others has their places, from {@code first} to {@code last}, and a newer id than any of them.
 */
record SegmentName(long first, long last, long id) {
    static final String SUFFIX = ".seg";

    private static final String ID = "([0-7][0-9a-f]{15})";
    private static final Pattern NAME = Pattern.compile("(?:" + ID + "-" + ID + "-)?" + ID + Pattern.quote(SUFFIX));

    static SegmentName of(long id) {
        return new SegmentName(id, id, id);
    }

    static Optional<SegmentName> parse(String file) {
        Matcher name = NAME.matcher(file);
        if (!name.matches()) {
            return Optional.empty();
        }
        long id = HexFormat.fromHexDigitsToLong(name.group(3));
        return Optional.of(
                name.group(1) == null
                        ? of(id)
                        : new SegmentName(
                                HexFormat.fromHexDigitsToLong(name.group(1)),
                                HexFormat.fromHexDigitsToLong(name.group(2)),
                                id));
    }

    @Override
    public String toString() {
        HexFormat hex = HexFormat.of();
        String places = first == id ? "" : hex.toHexDigits(first) + "-" + hex.toHexDigits(last) + "-";
        return places + hex.toHexDigits(id) + SUFFIX;
    }
}
