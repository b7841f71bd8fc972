package io.fastqueue.spring.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Operator;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Turns the key of a listener or a durable queue into a function, and checks it against the element's type as far as that is known.
 *
 * <p>SpEL's compiler gives up on classes that are not public, and checks nothing before the first element. So the usual
 * key, a path of properties and calls without arguments, becomes a method handle here. SpEL compiles the rest.
 */
public final class KeyExpression {

    private static final MethodHandle ITSELF = MethodHandles.identity(Object.class);
    private static final MethodHandle IS_NULL = Handles.of(ClassUtils.getMethod(Objects.class, "isNull", Object.class));

    /** A value that is read from the element by a handle of type {@link Handles#READER}. */
    private record Path(MethodHandle reader, ResolvableType type) {}

    private final ResolvableType element;
    private final Function<String, RuntimeException> failure;

    private KeyExpression(ResolvableType element, Function<String, RuntimeException> failure) {
        this.element = element;
        this.failure = failure;
    }

    /** Returns the key's function, or throws what {@code failure} makes of the problem. */
    @SuppressWarnings("deprecation") // Spring 6.2 has no builder for the parser's configuration.
    public static Function<Object, @Nullable Object> compile(
            String text,
            ResolvableType element,
            @Nullable ClassLoader loader,
            Function<String, RuntimeException> failure) {
        SpelExpression expression;
        try {
            expression = new SpelExpressionParser(new SpelParserConfiguration(SpelCompilerMode.MIXED, loader))
                    .parseRaw(text);
        } catch (ParseException | IllegalArgumentException | IllegalStateException e) {
            throw failure.apply(String.valueOf(e.getMessage()));
        }
        KeyExpression key = new KeyExpression(element, failure);
        key.refuseUnbound(expression.getAST());
        Path path = key.follow(expression.getAST()).orElse(null);
        if (path == null) {
            StandardEvaluationContext context = new StandardEvaluationContext();
            context.setTypeLocator(new StandardTypeLocator(loader));
            return input -> expression.getValue(context, input);
        }
        if (path.type().toClass() == void.class) {
            throw failure.apply("it has no value, since the method returns void.");
        }
        return Handles.function(path.reader());
    }

    /** SpEL would read an unknown variable as null, and so give every element the same key. */
    private void refuseUnbound(SpelNode node) {
        if (node instanceof BeanReference
                || node instanceof FunctionReference
                || (node instanceof VariableReference && !isElement(node))) {
            throw failure.apply(node.toStringAST() + " is not defined; a key sees only the element.");
        }
        children(node).forEach(this::refuseUnbound);
    }

    private static boolean isElement(SpelNode node) {
        return node instanceof VariableReference && List.of("#root", "#this").contains(node.toStringAST());
    }

    /** Checks the paths in an expression that start at the element. Returns one if it is the whole expression. */
    private Optional<Path> follow(SpelNode node) {
        if (node instanceof Operator
                || node instanceof Ternary
                || node instanceof Elvis
                || node instanceof InlineList) {
            children(node).forEach(this::follow);
            return Optional.empty();
        }
        Optional<Path> path = Optional.of(new Path(ITSELF, element));
        for (SpelNode step : node instanceof CompoundExpression ? children(node) : List.of(node)) {
            if (step instanceof MethodReference) {
                children(step).forEach(this::follow);
            }
            path = isElement(step) ? path : path.flatMap(before -> extend(before, step));
        }
        return path;
    }

    private Optional<Path> extend(Path before, SpelNode step) {
        Class<?> owner = ClassUtils.resolvePrimitiveIfNecessary(before.type().toClass());
        // SpEL looks into arrays and optionals in ways of its own.
        if (owner == Object.class || owner == Optional.class || owner.isArray()) {
            return Optional.empty();
        }
        if (step instanceof PropertyOrFieldReference property) {
            Path next = property(before.type(), owner, property.getName())
                    .orElseThrow(() -> missing(owner, "property", property.getName()));
            return Optional.of(join(before, next, property.isNullSafe()));
        }
        if (step instanceof MethodReference call) {
            List<Method> methods = methods(owner, call.getName())
                    .filter(method -> method.isVarArgs() || method.getParameterCount() == call.getChildCount())
                    .toList();
            if (methods.isEmpty()) {
                throw missing(owner, "method", call.toStringAST());
            }
            return getter(before.type(), methods.stream()).map(next -> join(before, next, call.isNullSafe()));
        }
        return Optional.empty();
    }

    private static Optional<Path> property(ResolvableType type, Class<?> owner, String name) {
        String suffix = StringUtils.capitalize(name);
        return getter(
                        type,
                        Stream.of("get" + suffix, "get" + name, "is" + suffix, name)
                                .flatMap(getter -> methods(owner, getter)))
                .or(() -> Arrays.stream(owner.getFields())
                        .filter(field -> field.getName().equals(name) && !Modifier.isStatic(field.getModifiers()))
                        .findFirst()
                        .map(field -> new Path(Handles.of(field), ResolvableType.forField(field, type))));
    }

    private static Optional<Path> getter(ResolvableType type, Stream<Method> candidates) {
        return candidates
                .filter(method -> method.getParameterCount() == 0 && !Modifier.isStatic(method.getModifiers()))
                .findFirst()
                .map(method -> new Path(
                        Handles.of(method),
                        ResolvableType.forType(method.getGenericReturnType(), type.as(method.getDeclaringClass()))));
    }

    /**
     * Lists bridges last, since their return types say less. An interface does not list Object's methods itself. Kotlin adds
     * a dash and a hash to the name of a method that returns a value class.
     */
    private static Stream<Method> methods(Class<?> owner, String name) {
        return Stream.concat(Arrays.stream(owner.getMethods()), Arrays.stream(Object.class.getMethods()))
                .filter(method ->
                        method.getName().equals(name) || method.getName().startsWith(name + "-"))
                .sorted(Comparator.comparing(Method::isBridge));
    }

    private static Path join(Path before, Path next, boolean nullSafe) {
        MethodHandle read = next.reader().asType(Handles.READER);
        MethodHandle step = nullSafe ? MethodHandles.guardWithTest(IS_NULL, ITSELF, read) : read;
        return new Path(MethodHandles.filterReturnValue(before.reader(), step), next.type());
    }

    private RuntimeException missing(Class<?> owner, String kind, String name) {
        return failure.apply(owner.getTypeName() + " has no public " + kind + " '" + name + "'.");
    }

    private static List<SpelNode> children(SpelNode node) {
        return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild).toList();
    }
}
