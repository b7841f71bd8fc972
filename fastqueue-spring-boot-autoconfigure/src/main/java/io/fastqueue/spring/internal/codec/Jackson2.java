package io.fastqueue.spring.internal.codec;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBuilder;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.deser.std.StdScalarDeserializer;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializerBase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Month;
import java.time.Year;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.MimeType;
import org.springframework.util.function.ThrowingFunction;

/** JSON on Boot 3. It is set to write what {@link Jackson3} does. */
@SuppressWarnings("serial") // Jackson's base classes are serializable, but no mapper of ours is ever serialized
final class Jackson2 extends Json {

    /** The features that name and order properties as Jackson 3 does. They go by name, since Jackson 2.19 lacks the last. */
    private static final Set<String> NAMING = Set.of(
            "SORT_PROPERTIES_ALPHABETICALLY",
            "SORT_CREATOR_PROPERTIES_BY_DECLARATION_ORDER",
            "USE_STD_BEAN_NAMING",
            "FIX_FIELD_NAME_UPPER_CASE_PREFIX");

    private final ObjectMapper mapper;

    private Jackson2(ObjectMapper mapper) {
        this.mapper = mapper;
    }

    static @Nullable Json adopt(Object bean) {
        return bean instanceof ObjectMapper own ? new Jackson2(own) : null;
    }

    static List<?> modulesOf(@Nullable ClassLoader loader) {
        return ObjectMapper.findModules(loader);
    }

    static Json with(List<?> modules) {
        JsonFactory factory = JsonFactory.builder()
                .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER) // the JDK's own digits depend on its version
                // Any number that was written must be readable, and the JDK's parser takes quadratic time on long ones.
                .enable(StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxStringLength(Integer.MAX_VALUE)
                        .maxNumberLength(Integer.MAX_VALUE)
                        .build())
                .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
                .build();
        return new Jackson2(JsonMapper.builder(factory)
                .addModules(modules.stream().map(Module.class::cast).toList())
                .addModule(new StoredForm())
                .withConfigOverride(
                        Year.class, year -> year.setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER_INT)))
                .enable(Stream.of(MapperFeature.values())
                        .filter(feature -> NAMING.contains(feature.name()))
                        .toArray(MapperFeature[]::new))
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .disable(
                        SerializationFeature.FAIL_ON_EMPTY_BEANS,
                        SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                        SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
                .build());
    }

    /** Jackson's checked errors become the cause of an unchecked one, here and in the reader. */
    @Override
    Function<Object, byte[]> writerFor(ResolvableType type) {
        ObjectWriter anyWriter = mapper.writer(SerializationFeature.WRITE_DATES_WITH_ZONE_ID);
        ObjectWriter writer =
                isWrittenAsDeclared(type) ? anyWriter.forType(mapper.constructType(type.getType())) : anyWriter;
        return ThrowingFunction.of(writer::writeValueAsBytes);
    }

    @Override
    Function<byte[], @Nullable Object> readerFor(ResolvableType type) {
        ObjectReader plain = mapper.readerFor(mapper.constructType(type.getType()))
                .without(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE);
        // An application's mapper may have its own way with unknown properties.
        boolean isStrict = plain.isEnabled(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        ObjectReader reader =
                isStrict || plain.getConfig().getProblemHandlers() != null ? plain : plain.withHandler(new Lenient());
        return ThrowingFunction.of(reader::readValue);
    }

    @Override
    long countValues(byte[] json) {
        try (JsonParser parser = mapper.createParser(json)) {
            parser.nextToken();
            return skip(parser);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Counts the values in the one at which a parser stands, and leaves the parser at its end. */
    private static long skip(JsonParser parser) throws IOException {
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
        return error.getCause() instanceof InvalidDefinitionException invalid ? invalid.getOriginalMessage() : null;
    }

    @Override
    List<PathSegment> pathOf(Throwable error) {
        return error.getCause() instanceof JsonMappingException failure
                ? failure.getPath().stream()
                        .map(step -> new PathSegment(step.getFrom(), step.getFieldName()))
                        .toList()
                : List.of();
    }

    private static final class StoredForm extends SimpleModule {

        StoredForm() {
            super("fastqueue");
            addAbstractTypeMapping(Set.class, LinkedHashSet.class);
            addSerializer(MimeType.class, ToStringSerializer.instance);
            addSerializer(Locale.class, new LanguageTags());
            addDeserializer(Month.class, new Months());
            setDeserializerModifier(new ReadProperties());
        }

        @Override
        public void setupModule(SetupContext context) {
            super.setupModule(context);
            context.appendAnnotationIntrospector(new Aliases());
        }
    }

    private static final class LanguageTags extends ToStringSerializerBase {

        LanguageTags() {
            super(Locale.class);
        }

        @Override
        public String valueToString(Object locale) {
            return locale.equals(Locale.ROOT) ? "" : ((Locale) locale).toLanguageTag();
        }
    }

    /** By default Jackson 3 writes a month's number, which Jackson 2 would take for its ordinal. */
    private static final class Months extends StdScalarDeserializer<Month> {

        Months() {
            super(Month.class);
        }

        @Override
        public Month deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            return parser.hasToken(JsonToken.VALUE_NUMBER_INT)
                    ? Month.of(parser.getIntValue())
                    : Month.valueOf(parser.getText());
        }
    }

    private static final class Aliases extends NopAnnotationIntrospector {

        @Override
        public @Nullable List<PropertyName> findPropertyAliases(Annotated annotated) {
            String alias = annotated instanceof AnnotatedMember of ? LenientReading.alias(of.getMember()) : null;
            return alias == null ? null : List.of(PropertyName.construct(alias));
        }
    }

    private static final class ReadProperties extends BeanDeserializerModifier {

        /** The handler skips unknown properties, also where an annotation would have Jackson do that uncounted. */
        @Override
        public BeanDeserializerBuilder updateBuilder(
                DeserializationConfig config, BeanDescription bean, BeanDeserializerBuilder builder) {
            builder.setIgnoreUnknownProperties(false);
            return builder;
        }

        @Override
        public List<BeanPropertyDefinition> updateProperties(
                DeserializationConfig config, BeanDescription bean, List<BeanPropertyDefinition> properties) {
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
                JsonDeserializer<?> reader,
                Object owner,
                String name)
                throws IOException {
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
