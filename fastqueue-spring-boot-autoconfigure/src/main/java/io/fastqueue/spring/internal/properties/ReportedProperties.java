package io.fastqueue.spring.internal.properties;

import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * Puts a bean into Actuator's {@code configprops}. On {@link PropertiesReport} itself, the annotation would make its
 * components a second set of keys in the IDE metadata.
 */
@ConfigurationProperties("fastqueue")
interface ReportedProperties {}
