package io.fastqueue.spring.internal.codec;

import java.time.Month;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.MimeType;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.BeanDeserializerBuilder;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** JSON on Boot 4. {@link Jackson2} must write the same. */
@SuppressWarnings("serial") // Jackson's base classes are serializable, but no mapper of ours is ever serialized
final class Jackson3 extends Json {

    private final JsonMapper mapper;

    private Jackson3(JsonMapper.Builder builder) {
        mapper = builder.enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
                .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
                .build();
    }

    static @Nullable Json adopt(Object bean) {
        return bean instanceof JsonMapper own ? new Jackson3(own.rebuild()) : null;
    }

    static List<?> modulesOf(@Nullable ClassLoader loader) {
        return JsonMapper.Builder.findModules(loader);
    }

    static Json with(List<?> modules) {
        JsonFactory factory = JsonFactory.builder()
                .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER) // the JDK's own digits depend on its version
                // As in Jackson 2. The default pool is shared, and passes between the cores with every element.
                .recyclerPool(JsonRecyclerPools.threadLocalPool())
                // Any number that was written must be readable, and the JDK's parser takes quadratic time on long ones.
                .enable(StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxStringLength(Integer.MAX_VALUE)
                        .maxNumberLength(Integer.MAX_VALUE)
                        .maxNestingDepth(MAX_DEPTH)
                        .build())
                .streamWriteConstraints(StreamWriteConstraints.builder()
                        .maxNestingDepth(MAX_DEPTH)
                        .build())
                .build();
        return new Jackson3(JsonMapper.builder(factory)
                .addModules(modules.stream().map(JacksonModule.class::cast).toList())
                .addModule(new StoredForm())
                .enable(MapperFeature.USE_GETTERS_AS_SETTERS)
                .enable(DateTimeFeature.WRITE_UTC_AS_OFFSET)
                .disable(EnumFeature.WRITE_ENUMS_USING_TO_STRING, EnumFeature.READ_ENUMS_USING_TO_STRING)
                .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES));
    }

    @Override
    Function<Object, byte[]> writerFor(ResolvableType type) {
        ObjectWriter writer =
                isWrittenAsDeclared(type) ? mapper.writerFor(mapper.constructType(type.getType())) : mapper.writer();
        return writer::writeValueAsBytes;
    }

    @Override
    Function<byte[], @Nullable Object> readerFor(ResolvableType type) {
        ObjectReader plain = mapper.readerFor(mapper.constructType(type.getType()));
        // An application's mapper may have its own way with unknown properties.
        boolean isStrict = plain.isEnabled(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        ObjectReader reader =
                isStrict || plain.getConfig().getProblemHandlers() != null ? plain : plain.withHandler(new Lenient());
        return reader::readValue;
    }

    @Override
    long countValues(byte[] json) {
        try (JsonParser parser = mapper.createParser(json)) {
            parser.nextToken();
            return skip(parser);
        }
    }

    /** Counts the values in the one at which a parser stands, and leaves the parser at its end. */
    private static long skip(JsonParser parser) {
        if (parser.currentToken().isScalarValue()) {
            return 1;
        }
        long count = 0;
        while (!parser.nextValue().isStructEnd()) {
            count += skip(parser);
        }
        return Math.max(1, count);
    }

    @Override
    @Nullable
    String definitionProblem(Throwable error) {
        return error instanceof InvalidDefinitionException invalid ? invalid.getOriginalMessage() : null;
    }

    @Override
    List<PathSegment> pathOf(Throwable error) {
        return error instanceof JacksonException failure
                ? failure.getPath().stream()
                        .map(step -> new PathSegment(step.from(), step.getPropertyName()))
                        .toList()
                : List.of();
    }

    private static final class StoredForm extends SimpleModule {

        StoredForm() {
            super("fastqueue");
            addAbstractTypeMapping(Set.class, LinkedHashSet.class);
            addSerializer(MimeType.class, ToStringSerializer.instance);
            addSerializer(Month.class, ToStringSerializer.instance);
            setDeserializerModifier(new ReadProperties());
        }

        @Override
        public void setupModule(SetupContext context) {
            super.setupModule(context);
            context.appendAnnotationIntrospector(new Aliases());
        }
    }

    private static final class Aliases extends NopAnnotationIntrospector {

        @Override
        public @Nullable List<PropertyName> findPropertyAliases(MapperConfig<?> config, Annotated annotated) {
            String alias = annotated instanceof AnnotatedMember of ? LenientReading.alias(of.getMember()) : null;
            return alias == null ? null : List.of(PropertyName.construct(alias));
        }
    }

    private static final class ReadProperties extends ValueDeserializerModifier {

        /** The handler skips unknown properties, also where an annotation would have Jackson do that uncounted. */
        @Override
        public BeanDeserializerBuilder updateBuilder(
                DeserializationConfig config, BeanDescription.Supplier bean, BeanDeserializerBuilder builder) {
            builder.setIgnoreUnknownProperties(false);
            return builder;
        }

        @Override
        public List<BeanPropertyDefinition> updateProperties(
                DeserializationConfig config, BeanDescription.Supplier bean, List<BeanPropertyDefinition> properties) {
            return LenientReading.toRead(
                    bean.getBeanClass(),
                    properties,
                    BeanPropertyDefinition::couldDeserialize,
                    BeanPropertyDefinition::getInternalName);
        }
    }

    private static final class Lenient extends DeserializationProblemHandler {
        @Override
        public boolean handleUnknownProperty(
                DeserializationContext context,
                JsonParser parser,
                ValueDeserializer<?> reader,
                Object owner,
                String name) {
            SKIPPED.get()[0] += skip(parser);
            return true;
        }

        @Override
        public Object handleWeirdStringValue(DeserializationContext context, Class<?> type, String text, String why) {
            return LenientReading.constant(type, text, NOT_HANDLED);
        }

        @Override
        public Object handleWeirdKey(DeserializationContext context, Class<?> type, String text, String why) {
            return LenientReading.constant(type, text, NOT_HANDLED);
        }
    }
}
