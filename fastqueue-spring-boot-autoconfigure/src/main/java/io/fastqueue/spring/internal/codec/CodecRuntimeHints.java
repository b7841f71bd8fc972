package io.fastqueue.spring.internal.codec;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Tells a native image which classes the codecs look for by name. */
public final class CodecRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.reflection().registerTypeIfPresent(loader, Json.MAPPER);
        hints.reflection().registerTypeIfPresent(loader, Codecs.TRACER);
    }
}
