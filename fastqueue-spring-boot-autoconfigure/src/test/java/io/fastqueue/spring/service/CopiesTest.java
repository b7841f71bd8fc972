package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.fastqueue.IQueue;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An element's copy equals it, or else the start-up or the push fails with the cause. */
class CopiesTest extends CopiesFixture {

    record V2(long id, int priority) {}

    record Meeting(OffsetDateTime offset, ZonedDateTime zoned) {}

    record Wrapper<T>(T body) {}

    record Parcel(String label) {}

    static class Single extends Recorder {
        Single(IQueue<Wrapper<Parcel>> mail) {}

        @QueueListener("mail")
        void take(Wrapper<Parcel> wrapper) {
            seen().add(wrapper);
        }
    }

    static class Batches extends Recorder {
        @QueueListener("mail")
        void take(List<? extends Wrapper<Parcel>> wrappers) {
            seen().addAll(wrappers);
        }
    }

    private static final Wrapper<Parcel> WRAPPED = new Wrapper<>(new Parcel("a"));

    private static String wrapperOf(String type) {
        return Wrapper.class.getName() + "<" + type + ">";
    }

    @Test
    void aFinalListWithOnlyAGetterArrivesWholeAndAsItWasAtThePush() {
        diskOf(Samples.Basket.class).run(context -> {
            Samples.Basket basket = new Samples.Basket();
            basket.getItems().add("tea");
            mail(context).push(basket);
            basket.getItems().add("late");

            assertThat(((Samples.Basket) mail(context).tryPop()).getItems()).containsExactly("tea");
        });
    }

    @Test
    void aMissingPrimitiveIsZeroAndAnUnknownFieldIsIgnored() {
        store("{\"id\":7,\"colour\":1}");

        assertNextIs(new V2(7, 0));
    }

    @Test
    void aTimeKeepsItsOffsetAndItsZone() {
        Meeting meeting = new Meeting(
                OffsetDateTime.parse("2027-03-01T00:30+02:00"),
                ZonedDateTime.parse("2027-03-01T00:30+01:00[Europe/Paris]"));

        diskOf(Meeting.class).run(context -> {
            mail(context).push(meeting);
            assertThat(mail(context).tryPop()).isEqualTo(meeting);
        });
    }

    @Test
    void typeArgumentsComeFromTheType() {
        diskOf("java.util.Map<java.lang.Long, " + wrapperOf(Parcel.class.getName()) + ">")
                .run(context -> {
                    mail(context).push(Map.of(1L, WRAPPED));
                    assertThat(mail(context).tryPop()).isEqualTo(Map.of(1L, WRAPPED));
                });
    }

    @ParameterizedTest
    @ValueSource(classes = {Single.class, Batches.class})
    void whatTheTypeLeavesOpenComesFromTheListener(Class<?> listener) {
        for (String type : List.of(Wrapper.class.getName(), "")) {
            diskOf(type).withBean(listener).run(context -> {
                mail(context).push(WRAPPED);
                assertThat(handled(context)).containsExactly(WRAPPED);
            });
        }
    }

    @Test
    void theTypeArgumentsAreCheckedAgainstTheListener() {
        assertStartFails(diskOf(wrapperOf("java.lang.String")).withBean(Batches.class), "but the method takes");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "java.util.List<",
                "java.util.List<>",
                "java.util.List<int",
                "java.util.List<int>>",
                "java.util.Map<int>",
                "int<int>",
                "java.util.List<Nope>"
            })
    void aMalformedTypeFailsTheStart(String type) {
        assertStartFails(diskOf(type), "is not a valid type");
    }

    static class NoConstructor {
        NoConstructor(int first, int second) {}

        NoConstructor(long first, long second) {}
    }

    interface Shape {}

    record Drawing(List<Shape> shapes) {}

    record Stock(Map<V2, Integer> counts) {}

    @Test
    void aTypeThatCanNeverBeReadFailsTheStart() {
        assertStartFails(diskOf(""), "has no type", "fastqueue.queues.mail.type");
        assertStartFails(diskOf(NoConstructor.class), "cannot store", "NoConstructor", "constructor");
        assertStartFails(diskOf(Drawing.class), "In Drawing.shapes", "abstract types");
        assertStartFails(diskOf(Stock.class), "Key deserializer", "V2");
    }

    static class Animal {
        public String name = "secret";
    }

    static class Dog extends Animal {}

    static class Ticket {
        int attempts = 1;
        private final List<String> notes = new ArrayList<>(List.of("a", "b"));

        static Ticket of(int attempts, String... notes) {
            Ticket ticket = new Ticket();
            ticket.attempts = attempts;
            ticket.notes.clear();
            ticket.notes.addAll(List.of(notes));
            return ticket;
        }
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    record Terse(String text) {}

    record Hidden(
            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            String text) {}

    record Maybe(Optional<String> text) {}

    record Litter(List<Animal> animals) {}

    record Loose(List<? super Parcel> parcels) {}

    record Stamped(Date at) {}

    record Daily(@JsonFormat(pattern = "yyyy-MM-dd HH:mm") LocalDateTime at) {}

    static class Labelled extends ArrayList<String> {
        private static final long serialVersionUID = 1L;

        String label;

        static Labelled of(String label) {
            Labelled list = new Labelled();
            list.label = label;
            return list;
        }
    }

    record Fragile(String text) {
        @Override
        public String text() {
            if (text.equals("secret")) {
                throw new IllegalStateException(text);
            }
            return text;
        }
    }

    record Masked(String text) {
        @Override
        public String text() {
            return text.replace("secret", "***");
        }
    }

    record Rounded(long id, double weight) {
        public double getWeight() {
            return Math.rint(weight);
        }
    }

    record Escaped(String text) {
        Escaped {
            text = text.replace("&", "&amp;");
        }
    }

    record Doubled(int count) {
        Doubled(int count) {
            this.count = 2 * count;
        }
    }

    record Reversed(List<String> items) {
        Reversed {
            Collections.reverse(items);
        }
    }

    @SuppressWarnings("NullOptional")
    static Stream<Arguments> differences() {
        String object = "java.lang.Object";
        SortedSet<String> reversed = new TreeSet<>(Comparator.reverseOrder());
        reversed.add("secret");
        LocalDateTime noon = LocalDateTime.of(2027, 1, 1, 12, 0);
        return Stream.of(
                arguments(Animal.class.getName(), List.of(new Animal()), new Dog(), "Dog that is read as a"),
                arguments(
                        object,
                        List.of("a", "b"),
                        new Parcel("secret"),
                        "Parcel that is read as a java.util.LinkedHashMap"),
                arguments(object, List.of(1L << 40, 1L << 41), 5L, "Long that is read as a java.lang.Integer"),
                arguments(object, List.of(1.5, 2.5), Double.NaN, "Double that is read as a java.lang.String"),
                arguments(object, List.of(1.5), new BigDecimal("9.90"), "BigDecimal that is read as"),
                arguments(
                        object,
                        List.of(Map.of("a", 1), Map.of("b", 2)),
                        Map.of(1, "secret"),
                        "Integer that is read as"),
                arguments("java.util.Collection<int>", List.of(List.of(1), List.of(2)), Set.of(1), "that is read as"),
                arguments(
                        "java.util.Optional<java.util.Optional<int>>",
                        List.of(Optional.of(Optional.of(1))),
                        Optional.empty(),
                        "another value"),
                arguments(
                        "java.util.SortedSet<java.lang.String>",
                        List.of(new TreeSet<>(Set.of("a")), new TreeSet<>(Set.of("b"))),
                        reversed,
                        "loses its comparator"),
                arguments(
                        Ticket.class.getName(),
                        List.of(new Ticket(), new Ticket()),
                        Ticket.of(2, "a", "b"),
                        "Ticket.attempts comes back with another value"),
                arguments(
                        Ticket.class.getName(),
                        List.of(new Ticket(), new Ticket()),
                        Ticket.of(1, "b", "a"),
                        "Ticket.notes"),
                arguments(Terse.class.getName(), List.of(new Terse("a"), new Terse("b")), new Terse(""), "Terse.text"),
                arguments(
                        Daily.class.getName(),
                        List.of(new Daily(noon), new Daily(noon.plusDays(1))),
                        new Daily(noon.plusSeconds(1)),
                        "Daily.at"),
                arguments(
                        Labelled.class.getName(), List.of(Labelled.of(null)), Labelled.of("secret"), "Labelled.label"),
                arguments(
                        Fragile.class.getName(),
                        List.of(new Fragile("a")),
                        new Fragile("secret"),
                        "at Fragile.text (java.lang.IllegalStateException)"),
                arguments(
                        Loose.class.getName(),
                        List.of(new Loose(List.of())),
                        new Loose(List.of(new Parcel("secret"))),
                        "Parcel that is read as a"),
                arguments(Masked.class.getName(), List.of(new Masked("a")), new Masked("secret"), "Masked.text"),
                arguments(Rounded.class.getName(), List.of(new Rounded(1, 2)), new Rounded(1, 2.5), "Rounded.weight"),
                arguments(Doubled.class.getName(), List.of(new Doubled(0)), new Doubled(1), "Doubled.count"),
                arguments(
                        wrapperOf(Escaped.class.getName()),
                        List.of(new Wrapper<>(null), new Wrapper<>(new Escaped("a"))),
                        new Wrapper<>(new Escaped("secret&")),
                        "Escaped.text"),
                arguments(
                        Reversed.class.getName(),
                        List.of(new Reversed(Arrays.asList("a", "a"))),
                        new Reversed(Arrays.asList("a", "secret")),
                        "Reversed.items"),
                arguments(Hidden.class.getName(), List.of(new Hidden(null)), new Hidden("secret"), "Hidden.text"),
                arguments(Maybe.class.getName(), List.of(new Maybe(Optional.of("a"))), new Maybe(null), "Maybe.text"),
                arguments(
                        Litter.class.getName(),
                        List.of(new Litter(List.of())),
                        new Litter(List.of(new Dog())),
                        "Dog that is read as a"),
                arguments(
                        Stamped.class.getName(),
                        List.of(new Stamped(Date.from(Instant.EPOCH))),
                        new Stamped(new Timestamp(1)),
                        "Timestamp that is read as a"),
                arguments(Parcel.class.getName(), List.of(new Parcel("a")), "secret", "it holds"));
    }

    @ParameterizedTest
    @MethodSource("differences")
    void aPushWhoseCopyWouldDifferFailsAlsoAfterOthersHavePassed(
            String type, List<Object> passing, Object failing, String cause) {
        diskOf(type).run(context -> {
            passing.forEach(mail(context)::push);

            for (int i = 0; i < 2; i++) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> mail(context).push(failing))
                        .withMessageContainingAll("Queue 'mail' cannot store", cause)
                        .withMessageNotContaining("secret")
                        .withNoCause();
            }
            assertThat(mail(context).size()).isEqualTo(passing.size());
        });
    }

    static class Cached {
        public String text;
        transient int hash;

        @JsonIgnore
        public Object session;
    }

    @Test
    void aTransientOrIgnoredFieldStaysBehind() {
        Cached cached = new Cached();
        cached.text = "a";
        cached.hash = 1;
        cached.session = new Object();

        diskOf(Cached.class).run(context -> mail(context).push(cached));

        assertStored("{\"text\":\"a\"}");
    }

    @Test
    void theErrorOfAnUnreadableRecordNamesTheFieldAndQuotesNothing() {
        store("{\"id\":\"secret\"}");

        diskOf(V2.class).run(context -> {
            assertThat(mail(context).tryPop()).isNull();
            DiskQueue<?> queue = (DiskQueue<?>) mail(context);
            assertThat(queue.deadLetters().list().get(0).error())
                    .hasMessageContaining("at V2.id")
                    .hasMessageNotContaining("secret")
                    .hasNoCause();
        });
    }

    record Counted(long id, String text, List<Parcel> parcels, Counted next) {
        static final AtomicInteger CREATED = new AtomicInteger();

        Counted {
            CREATED.incrementAndGet();
        }
    }

    @Test
    void onlyTheFirstFewElementsAreReadBack() {
        List<Counted> elements = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            elements.add(
                    new Counted(i, "t" + i, List.of(new Parcel("p" + i)), i % 20 == 0 ? null : elements.get(i - 1)));
        }

        diskOf(Counted.class).run(context -> {
            Counted.CREATED.set(0);
            elements.forEach(mail(context)::push);
            assertThat(Counted.CREATED).hasValueBetween(1, 30);
        });
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    @JsonIgnoreProperties(ignoreUnknown = true)
    record Typical(
            @JsonProperty("order_id") UUID id,
            Samples.Size size,
            Instant at,
            BigDecimal amount,
            Set<String> tags,
            List<byte[]> files) {
        static final AtomicInteger CREATED = new AtomicInteger();

        Typical {
            CREATED.incrementAndGet();
        }
    }

    @Test
    void aRecordOfVerifiedTypesIsReadBackOnce() {
        Typical sparse = new Typical(null, null, null, null, null, null);
        Typical full = new Typical(
                new UUID(1, 2), Samples.Size.LARGE, Instant.EPOCH, BigDecimal.TEN, Set.of("a"), List.of(new byte[1]));

        diskOf(Typical.class).run(context -> {
            Typical.CREATED.set(0);
            List.of(sparse, full, full).forEach(mail(context)::push);
            assertThat(Typical.CREATED).hasValue(1);
            assertThat(List.of(mail(context).tryPop(), mail(context).tryPop()))
                    .usingRecursiveComparison()
                    .isEqualTo(List.of(sparse, full));
        });
    }

    private static long anyLong(Random random) {
        return random.nextLong() >> random.nextInt(64);
    }

    private static LocalDateTime anyTime(Random random) {
        return LocalDateTime.ofEpochSecond(
                anyLong(random) % 30_000_000_000_000_000L,
                random.nextBoolean() ? 0 : random.nextInt(1_000_000_000),
                ZoneOffset.UTC);
    }

    private static ZoneOffset anyOffset(Random random) {
        return ZoneOffset.ofTotalSeconds(
                random.nextInt(-18, 18) * List.of(0, 1, 60, 3600).get(random.nextInt(4)));
    }

    private static String anyText(Random random) {
        StringBuilder text = new StringBuilder();
        random.ints(random.nextInt(4), 0, 8).forEach(i -> text.append("a\"\0ü\uFFFF\uD83D\uDE00 ".charAt(i)));
        return text.toString();
    }

    private static Arguments values(Class<?> type, Function<Random, Object> any) {
        return arguments(type, any);
    }

    @SuppressWarnings("JavaUtilDate")
    static Stream<Arguments> scalars() {
        List<String> zones = List.of("Europe/Paris", "UTC", "Z", "GMT+2", "America/St_Johns", "+02:00");
        List<Currency> currencies = List.copyOf(Currency.getAvailableCurrencies());
        return Stream.of(
                values(String.class, CopiesTest::anyText),
                values(Character.class, random -> (anyText(random) + "x").charAt(0)),
                values(Long.class, CopiesTest::anyLong),
                values(Byte.class, random -> (byte) random.nextInt()),
                values(Double.class, random -> Double.longBitsToDouble(Long.reverse(anyLong(random)))),
                values(Float.class, random -> Float.intBitsToFloat(Integer.reverse((int) anyLong(random)))),
                values(BigDecimal.class, random -> BigDecimal.valueOf(anyLong(random), random.nextInt(-400, 400))),
                values(
                        BigDecimal.class,
                        random -> new BigDecimal(
                                new BigInteger(random.nextInt(8000), random), random.nextInt(-400, 400))),
                values(BigInteger.class, random -> new BigInteger(random.nextInt(4000), random)),
                values(UUID.class, random -> new UUID(anyLong(random), anyLong(random))),
                values(URI.class, random -> URI.create("urn:a%20" + anyLong(random) + "#ü")),
                values(Currency.class, random -> currencies.get(random.nextInt(currencies.size()))),
                values(Date.class, random -> new Date(anyLong(random))),
                values(Instant.class, random -> anyTime(random).toInstant(ZoneOffset.UTC)),
                values(LocalDate.class, random -> anyTime(random).toLocalDate()),
                values(LocalTime.class, random -> anyTime(random).toLocalTime()),
                values(LocalDateTime.class, CopiesTest::anyTime),
                values(OffsetDateTime.class, random -> anyTime(random).atOffset(anyOffset(random))),
                values(OffsetTime.class, random -> anyTime(random).toLocalTime().atOffset(anyOffset(random))),
                values(
                        ZonedDateTime.class,
                        random -> anyTime(random).atZone(ZoneId.of(zones.get(random.nextInt(zones.size()))))),
                values(Duration.class, random -> Duration.ofSeconds(anyLong(random), random.nextInt(1_000_000_000))),
                values(Period.class, random -> Period.of(random.nextInt(), random.nextInt(-1, 2), random.nextInt())));
    }

    /** A verified type is read back only once, so any of its values that did not come back equal would show here. */
    @ParameterizedTest
    @MethodSource("scalars")
    void anyValueThatIsAcceptedComesBackEqual(Class<?> type, Function<Random, Object> any) {
        Map<String, Function<Object, Object>> places = Map.of(
                wrapperOf(type.getName()),
                Wrapper::new,
                wrapperOf("java.lang.Object"),
                Wrapper::new,
                "java.util.Map<" + type.getName() + ",int>",
                key -> Map.of(key, 1));
        places.forEach((declared, element) -> diskOf(declared).run(context -> {
            Random random = new Random(17);
            int accepted = 0;
            for (int i = 0; i < 1000; i++) {
                Object pushed = element.apply(any.apply(random));
                try {
                    mail(context).push(pushed);
                } catch (IllegalArgumentException refused) {
                    continue;
                }
                accepted++;
                assertThat(mail(context).tryPop())
                        .as("%s in %s", pushed, declared)
                        .isEqualTo(pushed);
            }
            if (declared.equals(wrapperOf(type.getName()))) {
                assertThat(accepted).isGreaterThan(500);
            }
        }));
    }
}
