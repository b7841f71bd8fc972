package io.fastqueue.spring.autoconfigure;

import java.util.Arrays;
import java.util.Locale;

/** Recognises a name with one typing mistake. Case and separators do not count. */
final class Typos {

    /** What is left of two names without the beginning and the end that they share. */
    private record Difference(String written, String meant) {

        static Difference of(String writtenName, String meantName) {
            String written = letters(writtenName);
            String meant = letters(meantName);
            int start = sharedPrefix(written, meant);
            written = reverse(written.substring(start));
            meant = reverse(meant.substring(start));
            int end = sharedPrefix(written, meant);
            return new Difference(written.substring(end), meant.substring(end));
        }
    }

    private Typos() {}

    /** Returns whether no more than one letter is wrong, missing or extra, or two neighbours are swapped. */
    static boolean isTypo(String written, String meant) {
        Difference difference = Difference.of(written, meant);
        return (difference.written.length() <= 1 && difference.meant.length() <= 1) || isSwap(written, meant);
    }

    /** Returns whether two neighbouring letters are swapped. */
    static boolean isSwap(String written, String meant) {
        Difference difference = Difference.of(written, meant);
        return difference.written.length() == 2 && difference.written.equals(reverse(difference.meant));
    }

    private static int sharedPrefix(String one, String other) {
        int mismatch = Arrays.mismatch(one.toCharArray(), other.toCharArray());
        return mismatch < 0 ? one.length() : mismatch;
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[-_.]", "");
    }

    private static String reverse(String text) {
        return new StringBuilder(text).reverse().toString();
    }
}
