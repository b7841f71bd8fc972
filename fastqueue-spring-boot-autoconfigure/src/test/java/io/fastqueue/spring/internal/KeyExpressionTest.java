package io.fastqueue.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.standard.SpelExpressionParser;

public class KeyExpressionTest {

    static class Customer {
        public final String region = "eu";

        public long getId() {
            return 42;
        }

        public boolean isVip() {
            return true;
        }
    }

    record Box<T>(T content) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Payment(
            String account,
            Customer customer,
            Customer payee,
            Box<Customer> box,
            Map<String, String> headers,
            Object any,
            byte[] hash) {}

    /** Public, so that SpEL can compile what reads it. */
    public record Probe() {
        public boolean reflective() {
            return StackWalker.getInstance(StackWalker.Option.SHOW_REFLECT_FRAMES)
                    .walk(frames -> frames.limit(3)
                            .anyMatch(frame -> frame.getClassName().contains(".reflect.")));
        }
    }

    private static Function<Object, Object> key(String text, Class<?> type) {
        return KeyExpression.compile(
                text,
                ResolvableType.forClass(type),
                KeyExpressionTest.class.getClassLoader(),
                IllegalArgumentException::new);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "account",
                "account()",
                "#root.account",
                "#this",
                "account.toUpperCase()",
                "account.substring(1)",
                "customer.id",
                "customer.vip",
                "customer.region",
                "customer?.id",
                "payee?.id",
                "box.content.id",
                "headers['tenant']",
                "any.id",
                "customer.id % 8",
                "account + ':' + customer.region",
                "{account, customer.id}",
                "hash",
                "hash.length",
                "payee ?: account",
                "T(java.util.Arrays).hashCode(hash)",
                "headers.keySet().?[#this.length() > 1]"
            })
    void aKeyHasTheValueThatSpelGivesIt(String text) {
        Customer customer = new Customer();
        Payment payment =
                new Payment("abc", customer, null, new Box<>(customer), Map.of("tenant", "t"), customer, new byte[2]);
        Object expected = new SpelExpressionParser().parseExpression(text).getValue(payment);
        for (Class<?> type : List.of(Payment.class, Object.class)) {
            Function<Object, Object> key = key(text, type);
            for (int i = 0; i < 300; i++) { // SpEL compiles after 100
                assertThat(key.apply(payment)).isEqualTo(expected);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            acount                   | Payment has no public property 'acount'
            customer.name            | Customer has no public property 'name'
            box.content.name         | Customer has no public property 'name'
            account + custmer.id     | property 'custmer'
            account.substring(start) | property 'start'
            account.lenght()         | method 'lenght()'
            account(1)               | method 'account(1)'
            headers.tenant           | Map has no public property 'tenant'
            "#payment.account"       | #payment is not defined
            @keys.of(account)        | @keys is not defined
            headers.clear()          | returns void
            account +                | EL1042E
            "#{account}"             | EL1043E
            " "                      | blank
            """)
    void aBadKeyIsRefusedBeforeAnyElement(String text, String problem) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> key(text, Payment.class))
                .withMessageContaining(problem);
    }

    @Test
    void aPathIsNeverReflectiveAndOtherKeysNotOnceTheyAreHot() {
        assertThat(key("reflective", Probe.class).apply(new Probe())).isEqualTo(false);

        Function<Object, Object> negated = key("!reflective", Probe.class);
        assertThat(Stream.generate(() -> negated.apply(new Probe())).limit(300))
                .startsWith(false)
                .endsWith(true);
    }
}
