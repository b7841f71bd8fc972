package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.actuate.HealthIndicatorFactory;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Adds the {@code fastqueue} health contributor, for whichever Boot line's health API is present. */
@AutoConfiguration(after = FastqueueAutoConfiguration.class)
@ConditionalOnBean(QueueMonitor.class)
@ConditionalOnMissingBean(name = FastqueueHealthAutoConfiguration.BEAN_NAME)
@Conditional(FastqueueHealthAutoConfiguration.Enabled.class)
public final class FastqueueHealthAutoConfiguration {

    static final String BEAN_NAME = "fastqueueHealthIndicator";

    static final String BOOT_4 = "org.springframework.boot.health.contributor.HealthIndicator";
    static final String BOOT_3 = "org.springframework.boot.actuate.health.HealthIndicator";

    private FastqueueHealthAutoConfiguration() {}

    @Bean(BEAN_NAME)
    @ConditionalOnClass(name = BOOT_4)
    static HealthIndicatorFactory<?> onBoot4(ConfigurableListableBeanFactory beans) {
        return factory(BOOT_4, beans);
    }

    @Bean(BEAN_NAME)
    @ConditionalOnClass(name = BOOT_3)
    static HealthIndicatorFactory<?> onBoot3(ConfigurableListableBeanFactory beans) {
        return factory(BOOT_3, beans);
    }

    private static HealthIndicatorFactory<?> factory(String indicator, ConfigurableListableBeanFactory beans) {
        return new HealthIndicatorFactory<>(ClassUtils.resolveClassName(indicator, beans.getBeanClassLoader()), beans);
    }

    /** Boot's own condition for these keys has moved along with the API. */
    static final class Enabled implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment keys = context.getEnvironment();
            boolean byDefault = keys.getProperty("management.health.defaults.enabled", Boolean.class, true);
            return keys.getProperty("management.health.fastqueue.enabled", Boolean.class, byDefault);
        }
    }
}
