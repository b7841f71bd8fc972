package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.protobuf.Timestamp;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.spring.listener.QueueListener;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import javax.sql.DataSource;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;

/** JSON of another type is no element, and a type that JSON cannot copy is refused with its true cause. */
class WrongTypeTest extends CopiesFixture {

    private static final String ORDER = "{\"id\":7,\"lines\":[{\"amount\":5},{}],\"note\":\"secret\"}";

    record Refund(String reason, long amount) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Tolerant(String reason) {}

    static class Bean {
        public String reason = "none";
    }

    record Envelope(List<Refund> body) {}

    private void assertIsDeadLetter(String json, ApplicationContextRunner queue) {
        store(json);
        queue.run(context -> {
            assertThat(mail(context).tryPop()).isNull();
            assertThat(((DiskQueue<?>) mail(context))
                            .deadLetters()
                            .list()
                            .get(0)
                            .error())
                    .hasMessageContaining("No field of the JSON fits")
                    .hasMessageNotContaining("secret");
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {Refund.class, Tolerant.class, Bean.class})
    void jsonOfWhichNoFieldFitsIsADeadLetter(Class<?> type) {
        assertIsDeadLetter(ORDER, diskOf(type));
    }

    @Test
    void soIsSuchJsonInsideAWrapperThatFits() {
        assertIsDeadLetter("{\"body\":[" + ORDER + "]}", diskOf(Envelope.class));
    }

    @Test
    void soIsItUnderTheApplicationsMapper() {
        String lenient = "disable(T(" + JACKSON + ".databind.DeserializationFeature).FAIL_ON_UNKNOWN_PROPERTIES)";

        assertIsDeadLetter(
                ORDER,
                diskOf(Bean.class)
                        .withPropertyValues("fastqueue.queues.mail.mapper=shopMapper")
                        .withBean("shopMapper", Object.class, () -> mapper(lenient)));
    }

    @Test
    void oneFieldThatFitsIsEnoughWhateverItsValue() {
        store("{\"id\":7,\"amount\":0}", "{\"id\":7,\"reason\":null}", "{}", "{\"id\":7,\"body\":[]}");

        for (int i = 0; i < 3; i++) {
            assertNextIs(new Refund(null, 0));
        }
        assertNextIs(new Envelope(List.of()));
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Filter(String text) {
        public boolean isEmpty() {
            return text == null;
        }
    }

    @Test
    void anElementWhoseJsonHasOnlyADerivedPropertyTravels() {
        diskOf(Filter.class).run(context -> mail(context).push(new Filter(null)));

        assertNextIs(new Filter(null));
    }

    record Stamped(Timestamp at) {}

    static class Holder {
        public Object held;

        static Holder of(Object held) {
            Holder holder = new Holder();
            holder.held = held;
            return holder;
        }
    }

    static class Stamps {
        @QueueListener("mail")
        void take(Stamped stamped) {}
    }

    private static void assertRefused(Runnable push, String... words) {
        assertThatIllegalArgumentException()
                .isThrownBy(push::run)
                .withMessageContainingAll(words)
                .withMessageNotContaining("JsonTypeInfo");
    }

    @Test
    void aProtobufMessageNeedsACodec() {
        assertStartFails(diskOf(Timestamp.class), "is a Protobuf message", "fastqueue.queues.mail.codec");
        assertStartFails(
                diskOf("").withBean(Stamps.class), "In Stamped.at", "Protobuf", "fastqueue.queues.mail.implementation");
        diskOf(Holder.class)
                .run(context -> assertRefused(
                        () -> mail(context).push(Holder.of(Timestamp.getDefaultInstance())), "Protobuf", "codec"));
    }

    @Test
    void aHibernateProxyIsNamedAsOne() {
        diskOf(OrderDatabase.Row.class)
                .withUserConfiguration(OrderDatabase.Jpa.class)
                .run(context -> {
                    new JdbcTemplate(context.getBean(DataSource.class))
                            .update("insert into orders (id, version) values (0, 0)");
                    try (EntityManager entities =
                            context.getBean(EntityManagerFactory.class).createEntityManager()) {
                        Object proxy = entities.getReference(OrderDatabase.Row.class, 0);
                        Hibernate.initialize(proxy);

                        assertRefused(() -> mail(context).push(proxy), "Row is a Hibernate proxy", "Hibernate.unproxy");
                        assertThat(mail(context).push(Hibernate.unproxy(proxy))).isTrue();
                    }
                });
    }
}
