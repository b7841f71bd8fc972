package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.spring.jdbc.JdbcStats;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells a native image what a jdbc queue loads by name. */
public final class JdbcRuntimeHints implements RuntimeHintsRegistrar {

    private static final String HIKARI_CONFIG = "com.zaxxer.hikari.HikariConfig";

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        Stream.of(Dialect.values()).map(Dialect::script).forEach(hints.resources()::registerPattern);
        new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), JdbcStats.class);
        if (ClassUtils.isPresent(HIKARI_CONFIG, loader)) { // the pool is copied field by field
            ReflectionUtils.doWithLocalFields(
                    ClassUtils.resolveClassName(HIKARI_CONFIG, loader), hints.reflection()::registerField);
        }
    }
}
