package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.spring.jdbc.JdbcStats;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Tells a native image what a jdbc queue loads by name. */
public final class JdbcRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        Stream.of(Dialect.values()).map(Dialect::script).forEach(hints.resources()::registerPattern);
        new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), JdbcStats.class);
        hints.reflection()
                .registerTypeIfPresent(loader, "com.zaxxer.hikari.HikariConfig", MemberCategory.ACCESS_DECLARED_FIELDS);
    }
}
