package io.fastqueue.spring.autoconfigure;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.junit.jupiter.api.BeforeEach;

/**
 * The base of tests on the shared broker's SASL port. Each test has a user of its own, who may do nothing until the test
 * allows it. The fixture's own clients may do anything.
 */
abstract class KafkaSaslFixture extends KafkaFixture {

    static final String PASSWORD = "first";

    final String user = "user-" + topic;

    @BeforeEach
    final void createUser() throws Exception {
        setPassword(PASSWORD);
    }

    /** Returns the properties that log in all of an application's clients, for {@code application} or {@code listening}. */
    final String[] login() {
        return login("spring.kafka");
    }

    /** Returns the properties that log in the clients under a prefix, such as {@code spring.kafka.producer}. */
    final String[] login(String prefix) {
        return new String[] {
            "spring.kafka.bootstrap-servers=" + BROKER.saslAddress(),
            "spring.kafka.security.protocol=SASL_PLAINTEXT",
            prefix + ".properties.sasl.mechanism=SCRAM-SHA-256",
            prefix + ".properties.sasl.jaas.config=" + jaas(PASSWORD)
        };
    }

    /** Returns the user's value of {@code sasl.jaas.config}. */
    final String jaas(String password) {
        return "%s required username=\"%s\" password=\"%s\";"
                .formatted(ScramLoginModule.class.getName(), user, password);
    }

    /** Returns when the password works. Connections that were made with another last for 3 s at most. */
    final void setPassword(String password) throws Exception {
        ScramCredentialInfo scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
        admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(user, scram, password)))
                .all()
                .get();
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                BROKER.saslAddress(),
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "SCRAM-SHA-256",
                "sasl.jaas.config",
                jaas(password));
        eventually().ignoreExceptions().until(() -> {
            try (Admin client = Admin.create(settings)) {
                return client.describeCluster().clusterId().get() != null;
            }
        });
    }

    /** Gives the user rights to a topic or a group, and returns when they apply. */
    final void allow(ResourceType type, String name, AclOperation... operations) throws Exception {
        ResourcePattern resource = new ResourcePattern(type, name, PatternType.LITERAL);
        List<AclBinding> rights = Arrays.stream(operations)
                .map(operation -> new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW))
                .map(entry -> new AclBinding(resource, entry))
                .toList();
        admin.createAcls(rights).all().get();
        for (AclBinding right : rights) {
            eventually()
                    .until(() ->
                            !admin.describeAcls(right.toFilter()).values().get().isEmpty());
        }
    }
}
