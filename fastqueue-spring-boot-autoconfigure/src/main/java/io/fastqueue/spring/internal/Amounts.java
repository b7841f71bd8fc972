package io.fastqueue.spring.internal;

import java.math.BigDecimal;
import java.util.Locale;
import org.springframework.util.unit.DataSize;

/** Reads rates and sizes the same way from properties and from a write to the endpoint. */
public final class Amounts {

    private Amounts() {}

    /** Reads a rate of 0 or more, such as {@code 0.5}, or throws an {@link IllegalArgumentException}. */
    public static double rate(String text) {
        // Double's own parser would read "10d" as 10, and accept NaN.
        BigDecimal exact = new BigDecimal(text);
        double rate = exact.doubleValue();
        // A rate that rounds to 0 would mean no limit.
        if (exact.signum() != 0 && (rate <= 0 || Double.isInfinite(rate))) {
            throw new IllegalArgumentException("Out of range: " + text);
        }
        return rate;
    }

    /** Reads a size such as {@code 32MB}, in either case, or throws an {@link IllegalArgumentException}. */
    public static DataSize size(String text) {
        return DataSize.parse(text.toUpperCase(Locale.ROOT));
    }
}
