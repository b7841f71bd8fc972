package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class MisspeltInjectionTest {

    record Audit() {}

    record Swapped(IQueue<Audit> audti) {}

    record AnyName(IQueue<Audit> trail) {}

    record Qualified(@Qualifier("mail") IQueue<Audit> audti) {}

    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(FastqueueAutoConfiguration.class));

    private final ApplicationContextRunner auditIsUntyped =
            runner.withPropertyValues("fastqueue.queues.audit=", "fastqueue.queues.mail.type=java.lang.String");

    private final ApplicationContextRunner mailIsUntyped =
            runner.withPropertyValues("fastqueue.queues.audit.type=java.lang.String", "fastqueue.queues.mail=");

    private static void assertFails(ApplicationContextRunner runner, Class<?> user) {
        runner.withBean(user)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("There is no queue named", "[audit, mail]", user.getName()));
    }

    private static void assertGets(ApplicationContextRunner runner, Class<?> user, String queue) {
        runner.withBean(user)
                .run(context -> assertThat(context.getBean(user))
                        .extracting(user.getRecordComponents()[0].getName())
                        .isSameAs(context.getBean(queue)));
    }

    @ParameterizedTest
    @ValueSource(classes = {Swapped.class, AnyName.class})
    void amongSeveralQueuesAnUnknownNameDoesNotGetTheOneWithoutAType(Class<?> user) {
        assertFails(mailIsUntyped, user);
        assertFails(auditIsUntyped, user);
    }

    @Test
    void aQualifierATypeOrASingleQueueLeavesNoDoubt() {
        assertGets(mailIsUntyped, Qualified.class, "mail");
        assertGets(
                mailIsUntyped.withPropertyValues("fastqueue.queues.audit.type=" + Audit.class.getName()),
                Swapped.class,
                "audit");
        assertGets(runner.withPropertyValues("fastqueue.queues.audit="), Swapped.class, "audit");
    }
}
