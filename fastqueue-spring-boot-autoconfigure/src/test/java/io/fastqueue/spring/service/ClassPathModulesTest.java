package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.mail;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableListMultimap;
import io.fastqueue.disk.DiskQueue;
import jakarta.xml.bind.annotation.XmlElement;
import jakarta.xml.bind.annotation.XmlEnumValue;
import jakarta.xml.bind.annotation.XmlTransient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openapitools.jackson.nullable.JsonNullable;

/** The class path has Jackson's modules for Jakarta XML Binding, Guava and OpenAPI's JsonNullable. Both Boot lines run these tests. */
class ClassPathModulesTest extends CopiesFixture {

    enum Way {
        @XmlEnumValue("in")
        CREDIT
    }

    @JsonIgnoreProperties(ignoreUnknown = true)
    static class Transfer {
        @XmlElement(name = "Acct")
        public String account = "none";

        @XmlElement(name = "Amt")
        public long amount;

        public int id;
        public Way way;

        static Transfer of(Way way) {
            Transfer transfer = new Transfer();
            transfer.account = "DE1";
            transfer.amount = 5;
            transfer.id = 7;
            transfer.way = way;
            return transfer;
        }
    }

    private void assertTravelsAs(String json, Object element) {
        diskOf(element.getClass()).run(context -> mail(context).push(element));
        assertStored(json);
        store(json);
        assertNextIs(element);
    }

    @Test
    void aModuleThatRenamesPropertiesDoesNotShapeTheJson() {
        assertTravelsAs("{\"account\":\"DE1\",\"amount\":5,\"id\":7,\"way\":\"CREDIT\"}", Transfer.of(Way.CREDIT));
    }

    /** Release 0.2.0 wrote the first two on Boot 4. The last has a field that the class has since lost. */
    @Test
    void whatSuchAModuleHasShapedIsStillRead() {
        store(
                "{\"Acct\":\"DE1\",\"Amt\":5,\"id\":7,\"way\":null}",
                "{\"Acct\":\"DE1\",\"Amt\":5,\"id\":7,\"way\":\"in\"}",
                "{\"Acct\":\"DE1\",\"Amt\":5,\"fee\":1,\"id\":7,\"way\":null}");

        assertNextIs(Transfer.of(null));
        assertNextIs(Transfer.of(Way.CREDIT));
        assertNextIs(Transfer.of(null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"amount\":\"many\",\"id\":7}", "{\"colour\":1}"})
    void theModuleDoesNotMakeBadJsonPass(String json) {
        store(json);

        diskOf(Transfer.class).run(context -> {
            assertThat(mail(context).tryPop()).isNull();
            assertThat(((DiskQueue<?>) mail(context)).deadLetters().size()).isOne();
        });
    }

    static class Noted {
        @XmlTransient
        public String note;

        @XmlTransient
        public boolean isBlank() {
            return note == null;
        }
    }

    @Test
    void aFieldThatOnlyXmlLeavesOutTravels() {
        Noted noted = new Noted();
        noted.note = "a";

        assertTravelsAs("{\"blank\":false,\"note\":\"a\"}", noted);
    }

    record Tagged(ImmutableList<String> tags, ImmutableListMultimap<String, Integer> sizes) {}

    @Test
    void guavasCollectionsTravel() {
        assertTravelsAs(
                "{\"tags\":[\"a\"],\"sizes\":{\"s\":[1,2]}}",
                new Tagged(ImmutableList.of("a"), ImmutableListMultimap.of("s", 1, "s", 2)));
    }

    record Patch(JsonNullable<String> note) {}

    @Test
    void anElementThatNeedsAnotherModuleGetsIt() {
        assertTravelsAs("{\"note\":\"a\"}", new Patch(JsonNullable.of("a")));
    }
}
