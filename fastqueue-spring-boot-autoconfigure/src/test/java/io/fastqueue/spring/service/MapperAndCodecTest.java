package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.fastqueue.Codec;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** A durable queue's {@code mapper} and {@code codec} store what the queue's own JSON cannot. */
class MapperAndCodecTest extends CopiesFixture {

    private static final String KEYS = "fastqueue.queues.mail.";

    /** A library's class, which Jackson can make only with the library's help. */
    static final class Money {
        final long cents;
        final String unit;

        private Money(long cents, String unit) {
            this.cents = cents;
            this.unit = unit;
        }

        private Money(String cents, String unit) {
            this(Long.parseLong(cents), unit);
        }

        @SuppressWarnings("DoNotCallSuggester")
        static Money parse(String text) {
            return new Money(text.split(" ", 2)[0], text.split(" ", 2)[1]);
        }

        String format() {
            return cents + " " + unit;
        }
    }

    abstract static class MoneyMixIn {
        @JsonCreator
        @SuppressWarnings("DoNotCallSuggester")
        static Money parse(String text) {
            return Money.parse(text);
        }

        @JsonValue
        abstract String format();
    }

    record Invoice(Money total) {}

    static class InvoiceCodec implements Codec<Invoice> {
        @Override
        public byte[] encode(Invoice invoice) {
            return invoice.total().format().getBytes(UTF_8);
        }

        @Override
        public Invoice decode(byte[] bytes) {
            return new Invoice(Money.parse(new String(bytes, UTF_8)));
        }
    }

    private static ApplicationContextRunner withBeans(ApplicationContextRunner runner) {
        String mixIn = "addMixIn(T(" + Money.class.getName() + "), T(" + MoneyMixIn.class.getName() + "))";
        return runner.withBean("shopMapper", Object.class, () -> mapper(mixIn))
                .withBean("invoiceCodec", InvoiceCodec.class, InvoiceCodec::new);
    }

    private void assertTravelsAs(String stored, ApplicationContextRunner runner) {
        withBeans(runner).run(context -> {
            mail(context).push(new Invoice(Money.parse("5 ct")));
            mail(context).push(new Invoice(Money.parse("5 ct")));
            assertThat(((Invoice) mail(context).tryPop()).total().cents).isEqualTo(5);
        });
        assertStored(stored);
    }

    @Test
    void theMapperStoresATypeThatNeedsTheApplicationsSettings() {
        assertTravelsAs("{\"total\":\"5 ct\"}", diskOf(Invoice.class).withPropertyValues(KEYS + "mapper=shopMapper"));
    }

    @Test
    void theCodecTakesThePlaceOfAnyMapperAndNeedsNoType() {
        assertTravelsAs(
                "5 ct",
                diskOf("").withPropertyValues(KEYS + "codec=invoiceCodec", "fastqueue.defaults.mapper=shopMapper"));
    }

    @Test
    void aTypeThatCannotBeStoredNamesBothKeys() {
        assertStartFails(diskOf(Invoice.class), "In Invoice.total", KEYS + "mapper", KEYS + "codec");
    }

    @Test
    void aBeanOfTheWrongKindFailsTheStart() {
        ApplicationContextRunner invoices = withBeans(diskOf(Invoice.class));

        assertStartFails(invoices.withPropertyValues(KEYS + "mapper=invoiceCodec"), "no mapper bean");
        assertStartFails(invoices.withPropertyValues(KEYS + "codec=shopMapper"), "is not a Codec");
        assertStartFails(
                withBeans(diskOf(String.class)).withPropertyValues(KEYS + "codec=invoiceCodec"), "not a String");
    }
}
