package io.fastqueue.spring.internal.actuate;

import java.util.Set;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The endpoint's own keys, beside those that Boot gives every endpoint.
 *
 * @param showErrors When to show the messages of dead letters' errors, which may quote elements.
 * @param showKeys When to show the keys of elements, which are otherwise shown as hashes.
 * @param roles Roles of which a user needs one to be shown messages and keys under when-authorized. When empty, any signed-in user is
 *     shown them.
 */
@ConfigurationProperties("management.endpoint.fastqueue")
public record EndpointProperties(
        @DefaultValue("never") Show showErrors,
        @DefaultValue("never") Show showKeys,
        @DefaultValue Set<String> roles) {}
