package io.fastqueue.spring.service;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import org.springframework.util.MimeType;

/** Elements whose stored forms, today's and those of release 0.1.0, are kept in src/test/resources/stored. */
final class Samples {

    enum Size {
        SMALL,
        LARGE {
            @Override
            public String toString() {
                return "Large size";
            }
        }
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Plain(long id, String note, BigDecimal amount, double weight, char grade, byte[] raw, BigInteger big) {}

    record Times(
            Instant instant,
            Instant early,
            LocalDate date,
            LocalTime time,
            LocalDateTime local,
            OffsetDateTime offset,
            ZonedDateTime zoned,
            OffsetTime offsetTime,
            Duration duration,
            Duration negative,
            Period period,
            Date legacy) {}

    record Calendar(Year year, YearMonth yearMonth, Month month, MonthDay day, DayOfWeek weekday, ZoneId zone) {}

    record Values(UUID id, URI link, Currency currency, Locale locale, Size size, MimeType mime) {}

    record Holders(
            Optional<String> some,
            Optional<String> none,
            OptionalInt count,
            Set<Size> sizes,
            Map<Size, Integer> stock,
            Map<LocalDate, List<Long>> days,
            Map<Month, String> months,
            Map<String, Object> loose) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(value = Card.class, name = "card"))
    interface Payment {}

    record Card(BigDecimal amount) implements Payment {}

    record Paid(List<Payment> payments) {}

    static class Basket {
        private final List<String> items = new ArrayList<>();
        private final List<String> mNotes = new ArrayList<>();

        public List<String> getItems() {
            return items;
        }

        public List<String> getNotes() {
            return mNotes;
        }
    }

    static class Page {
        private String url;
        private int xOffset;
        private boolean active;

        public String getURL() {
            return url;
        }

        public void setURL(String url) {
            this.url = url;
        }

        public int getXOffset() {
            return xOffset;
        }

        public void setXOffset(int xOffset) {
            this.xOffset = xOffset;
        }

        public boolean isActive() {
            return active;
        }

        public void setActive(boolean active) {
            this.active = active;
        }

        public List<String> getParts() {
            return List.of(url.split("/"));
        }
    }

    private Samples() {}

    static List<Object> all() {
        Basket basket = new Basket();
        basket.getItems().add("tea");
        basket.getNotes().add("gift");
        Page page = new Page();
        page.setURL("a/b");
        page.setXOffset(3);
        page.setActive(true);
        Instant at = Instant.parse("2027-01-02T03:04:05.000000006Z");
        return List.of(
                new Plain(
                        7,
                        "Grüße 😀\n",
                        new BigDecimal("9.90"),
                        1.9999999999999998E23,
                        'A',
                        new byte[] {0, -1},
                        BigInteger.TEN),
                new Times(
                        at,
                        Instant.parse("1969-12-31T23:59:00Z"),
                        LocalDate.of(2027, 3, 1),
                        LocalTime.of(0, 30),
                        LocalDateTime.of(2027, 3, 1, 0, 30, 1, 5),
                        OffsetDateTime.parse("2027-03-01T00:30Z"),
                        ZonedDateTime.parse("2027-03-01T00:30Z"),
                        OffsetTime.parse("00:30+02:00"),
                        Duration.ofMillis(1500),
                        Duration.ofMillis(-1500),
                        Period.ofDays(3),
                        Date.from(at)),
                new Calendar(
                        Year.of(2027),
                        YearMonth.of(2027, 3),
                        Month.MARCH,
                        MonthDay.of(3, 1),
                        DayOfWeek.MONDAY,
                        ZoneId.of("Europe/Paris")),
                new Values(
                        new UUID(0, 1),
                        URI.create("urn:a"),
                        Currency.getInstance("EUR"),
                        Locale.GERMANY,
                        Size.LARGE,
                        MimeType.valueOf("text/plain")),
                new Holders(
                        Optional.of("a"),
                        Optional.empty(),
                        OptionalInt.of(1),
                        Set.of(Size.LARGE),
                        Map.of(Size.LARGE, 2),
                        Map.of(LocalDate.of(2027, 3, 1), List.of(1L)),
                        Map.of(Month.MARCH, "m"),
                        Map.of("a", List.of(1, "b", 0.5, true))),
                new Paid(List.of(new Card(new BigDecimal("1.50")))),
                basket,
                page);
    }
}
