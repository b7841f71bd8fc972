package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.StdQueue;
import io.fastqueue.spring.autoconfigure.Contexts.Audit;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.CustomAutowireConfigurer;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

class InjectionTest {

    private static final String ORDERS_TYPE = "fastqueue.queues.orders.type=" + Contexts.ORDER;
    private static final String AUDIT_TYPE = "fastqueue.queues.audit-events.type=" + Contexts.AUDIT;

    record EveryForm(
            IQueue<Order> orders,
            IQueue<Audit> auditEvents,
            @Qualifier("audit-events") IQueue<Audit> qualified,
            Map<String, IQueue<?>> byName,
            List<IQueue<?>> all) {}

    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "false, true", "true, true"})
    void everyFormGetsTheRightQueueWithOrWithoutTypes(boolean ordersTyped, boolean auditTyped) {
        runner(
                        ordersTyped ? ORDERS_TYPE : "fastqueue.queues.orders=",
                        auditTyped ? AUDIT_TYPE : "fastqueue.queues.audit-events=")
                .withBean(EveryForm.class)
                .withBean(Indirect.class)
                .run(context -> {
                    EveryForm injected = context.getBean(EveryForm.class);
                    assertThat(injected.orders().name()).isEqualTo("orders");
                    assertThat(injected.auditEvents())
                            .isSameAs(context.getBean("audit-events"))
                            .isSameAs(injected.qualified());
                    assertThat(injected.byName()).containsOnlyKeys("orders", "audit-events");
                    assertThat(injected.all()).hasSize(2);
                    Indirect indirect = context.getBean(Indirect.class);
                    assertThat(indirect.orders.name()).isEqualTo("orders");
                    assertThat(indirect.auditEvents.getObject()).isSameAs(injected.auditEvents());
                });
    }

    static class Indirect {
        @Autowired
        @Lazy
        IQueue<Order> orders;

        @Autowired
        ObjectProvider<IQueue<Audit>> auditEvents;
    }

    record ByType(IQueue<Audit> anything) {}

    @Test
    void aTypeSelectsAQueueForAParameterOfAnyName() {
        runner(ORDERS_TYPE, AUDIT_TYPE, "fastqueue.queues.mail=")
                .withBean(ByType.class)
                .run(context -> assertThat(
                                context.getBean(ByType.class).anything().name())
                        .isEqualTo("audit-events"));
    }

    @Test
    void theOnlyQueueFitsAnyNameUnlessItsTypeDiffers() {
        runner("fastqueue.queues.mail=")
                .withBean(ByType.class)
                .run(context -> assertThat(
                                context.getBean(ByType.class).anything().name())
                        .isEqualTo("mail"));
        runner(ORDERS_TYPE)
                .withBean(ByType.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("No qualifying bean"));
    }

    @Test
    void aNameThatFitsNoQueueIsNotGuessed() {
        assertThat(failure(runner("fastqueue.queues.mail=", "fastqueue.queues.orders=")
                        .withBean(ByType.class)))
                .contains("no queue named 'anything'", "[mail, orders]");
    }

    record WrongParameter(IQueue<Audit> orders) {}

    record WrongOptional(Optional<IQueue<Audit>> orders) {}

    record WrongQualifier(@Qualifier("orders") IQueue<Audit> queue) {}

    static class WrongField {
        @Autowired
        IQueue<Audit> orders;
    }

    @ParameterizedTest
    @ValueSource(classes = {WrongParameter.class, WrongOptional.class, WrongQualifier.class, WrongField.class})
    void namingAQueueOfAnotherTypeFailsInsteadOfGettingAnotherQueue(Class<?> user) {
        assertThat(failure(runner(ORDERS_TYPE, AUDIT_TYPE).withBean(user)))
                .contains("'orders'", Contexts.ORDER, Contexts.AUDIT, user.getName());
    }

    @Test
    void theNameWinsOverAnotherQueueWhoseTypeMatches() {
        runner("fastqueue.queues.orders=", AUDIT_TYPE)
                .withBean(WrongParameter.class)
                .run(context -> assertThat(
                                context.getBean(WrongParameter.class).orders().name())
                        .isEqualTo("orders"));
    }

    record Requalified(@Qualifier("audit-events") IQueue<Audit> orders) {}

    record MapNamedLikeAQueue(Map<String, IQueue<?>> orders) {}

    @Test
    void aQualifierOrAMapMayBeNamedAfterAnotherQueue() {
        runner(ORDERS_TYPE, AUDIT_TYPE)
                .withBean(Requalified.class)
                .withBean(MapNamedLikeAQueue.class)
                .run(context -> {
                    assertThat(context.getBean(Requalified.class).orders().name())
                            .isEqualTo("audit-events");
                    assertThat(context.getBean(MapNamedLikeAQueue.class).orders())
                            .containsOnlyKeys("orders", "audit-events");
                });
    }

    record Generic(IQueue<List<String>> batches, IQueue<byte[]> frames) {}

    @Test
    void genericAndArrayTypesAreInjectable() {
        runner(
                        "fastqueue.queues.batches.type=java.util.List",
                        "fastqueue.queues.frames.type=byte[]",
                        "fastqueue.queues.frames.max-bytes=1KB")
                .withBean(Generic.class)
                .run(context -> {
                    assertThat(context.getBean(Generic.class).batches().name()).isEqualTo("batches");
                    assertThat(context.getBean(Generic.class).frames().name()).isEqualTo("frames");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"audit-events", "auditEvents"})
    void aUsersBeanReplacesTheDeclaredQueueUnderBothNames(String name) {
        IQueue<Audit> own = new StdQueue<>(9000);
        runner(ORDERS_TYPE, AUDIT_TYPE)
                .withBean(name, IQueue.class, () -> own)
                .withBean(EveryForm.class)
                .run(context -> {
                    EveryForm injected = context.getBean(EveryForm.class);
                    assertThat(own).isSameAs(injected.auditEvents()).isSameAs(injected.qualified());
                    assertThat(injected.all()).hasSize(2);
                });
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Special {}

    record Other(
            @Special CharSequence text, @Value("${answer}") int answer, IQueue<Order> orders) {}

    @Configuration(proxyBeanMethods = false)
    static class CustomQualifier {
        @Bean
        static CustomAutowireConfigurer qualifiers() {
            CustomAutowireConfigurer configurer = new CustomAutowireConfigurer();
            configurer.setCustomQualifierTypes(Set.of(Special.class));
            return configurer;
        }

        @Bean
        @Special
        CharSequence special() {
            return "special";
        }

        @Bean
        CharSequence plain() {
            return "plain";
        }
    }

    @Test
    void theRestOfSpringsInjectionIsUntouched() {
        runner("answer=42", "fastqueue.queues.orders=", "fastqueue.queues.retries.type=" + Contexts.ORDER)
                .withUserConfiguration(CustomQualifier.class)
                .withBean(Other.class)
                .run(context -> {
                    Other other = context.getBean(Other.class);
                    assertThat(other.text()).hasToString("special");
                    assertThat(other.answer()).isEqualTo(42);
                    assertThat(other.orders().name()).isEqualTo("orders");
                });
    }
}
