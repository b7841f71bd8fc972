package io.fastqueue.spring.internal.actuate;

import java.util.Set;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The endpoint's own keys, beside those that Boot gives every endpoint.
 *
 * @param showErrors When to show the messages of dead letters' errors, which may quote elements.
 * @param roles Roles of which a user needs one to be shown messages under when-authorized. When empty, any signed-in user is
 *     shown them.
 */
@ConfigurationProperties("management.endpoint.fastqueue")
public record EndpointProperties(
        @DefaultValue("never") Show showErrors,
        @DefaultValue Set<String> roles) {}
