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
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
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

    static Json create(@Nullable ClassLoader loader) {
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
                .findAndAddModules(loader)
                .addModule(new StoredForm())
                .addHandler(new EnumsByText())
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
        return mapper.readerFor(mapper.constructType(type.getType()))::readValue;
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
            setDeserializerModifier(new DerivedCollections());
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
            List<String> names =
                    LenientReading.aliases(annotated instanceof AnnotatedMember of ? of.getMember() : null);
            return names.isEmpty()
                    ? null
                    : names.stream().map(PropertyName::construct).toList();
        }
    }

    private static final class DerivedCollections extends ValueDeserializerModifier {

        @Override
        public List<BeanPropertyDefinition> updateProperties(
                DeserializationConfig config, BeanDescription.Supplier bean, List<BeanPropertyDefinition> properties) {
            List<BeanPropertyDefinition> settable = properties.stream()
                    .filter(BeanPropertyDefinition::couldDeserialize)
                    .toList();
            List<String> names = settable.stream()
                    .map(BeanPropertyDefinition::getInternalName)
                    .toList();
            return LenientReading.isFilledThroughGetters(bean.getBeanClass(), names) ? properties : settable;
        }
    }

    private static final class EnumsByText extends DeserializationProblemHandler {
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
