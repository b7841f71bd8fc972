package io.fastqueue.spring.internal.properties;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The shape of the {@code fastqueue.*} properties, from which IDE metadata and the check for unknown keys are derived.
 *
 * @param defaults Values for every queue that does not set its own.
 * @param queues Queues by name. Each becomes an IQueue bean of that name.
 * @param pipelines Settings of Pipeline beans, by the name given to Pipeline.from.
 * @param jdbc Settings that all queues in a database share.
 * @param shutdownTimeout Time that all listeners and pipelines together get to work off their backlogs, counted from the start of the close.
 */
@ConfigurationProperties("fastqueue")
public record FastqueueProperties(
        @DefaultValue @NestedConfigurationProperty QueueProperties defaults,
        Map<String, QueueProperties> queues,
        Map<String, PipelineProperties> pipelines,
        @DefaultValue @NestedConfigurationProperty JdbcProperties jdbc,

        @DefaultValue("20s") @DurationUnit(ChronoUnit.SECONDS) @Allowed(Allowed.DURATION)
        Duration shutdownTimeout) {}
