package io.fastqueue.spring.internal;

import java.util.Locale;

/** Spells constants the same way in properties, reports, the endpoint and meter tags. */
public final class Labels {

    private Labels() {}

    /** Returns a constant's name in lower case with dashes, such as {@code drop-oldest}. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
