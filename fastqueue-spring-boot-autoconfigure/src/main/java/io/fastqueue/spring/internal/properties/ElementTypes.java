package io.fastqueue.spring.internal.properties;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Makes the types of elements, with their type arguments. */
public final class ElementTypes {

    /** Ends the descent into a bound such as {@code T extends Comparable<T>}. */
    private static final int MAX_NESTING = 8;

    private ElementTypes() {}

    /** Reads a type as Java has it, such as {@code java.util.List<com.acme.Order>}. A primitive becomes its wrapper. */
    static ResolvableType parse(String text) {
        Deque<String> tokens = new ArrayDeque<>(Stream.of(text.split("(?=[<>,])|(?<=[<>,])"))
                .map(String::strip)
                .filter(token -> !token.isEmpty())
                .toList());
        ResolvableType type = parse(tokens);
        Assert.isTrue(tokens.isEmpty(), "There is text after the type");
        return type;
    }

    private static ResolvableType parse(Deque<String> tokens) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(ClassUtils.resolveClassName(tokens.remove(), null));
        if (!"<".equals(tokens.peek())) {
            return ResolvableType.forClass(raw);
        }
        List<ResolvableType> arguments = new ArrayList<>();
        do {
            tokens.remove();
            arguments.add(parse(tokens));
        } while (",".equals(tokens.peek()));
        Assert.isTrue(">".equals(tokens.poll()), "The type arguments are not closed");
        return ResolvableType.forClassWithGenerics(raw, arguments.toArray(ResolvableType[]::new));
    }

    /** Returns a type in which each variable and wildcard is replaced by what it stands for, or else by its bound. */
    public static ResolvableType resolve(ResolvableType type) {
        return resolve(type, MAX_NESTING);
    }

    private static ResolvableType resolve(ResolvableType type, int nesting) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        ResolvableType[] arguments = type.getGenerics();
        if (nesting == 0 || arguments.length == 0) {
            return ResolvableType.forClass(raw);
        }
        return ResolvableType.forClassWithGenerics(
                raw,
                Stream.of(arguments).map(each -> resolve(each, nesting - 1)).toArray(ResolvableType[]::new));
    }
}
