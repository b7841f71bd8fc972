package io.fastqueue.spring.internal.codec;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Reads a record's bytecode, to tell whether its constructor and accessors pass every value through as it is. Reflection
 * cannot tell an accessor that the compiler has written from one that rounds some values.
 *
 * <p>Each method becomes a trace, with a semicolon for each instruction and a word for those that use a variable or a field.
 * The trace of a plain accessor is {@code ;load0;get:amount;}.
 */
final class RecordCode extends ClassReader {

    private final Map<String, StringBuilder> traces = new HashMap<>();
    private StringBuilder trace = new StringBuilder();

    private RecordCode(InputStream classFile) throws IOException {
        super(classFile);
    }

    /** Returns false also if there is no class file to read, as in a native image. */
    static boolean keepsValues(Class<?> record) {
        try (InputStream classFile = record.getResourceAsStream(ClassUtils.getClassFileName(record))) {
            return new RecordCode(classFile).isPlain(record);
        } catch (IOException e) {
            return false;
        }
    }

    /** The constructor may check its arguments before it assigns them, except for those that it could change in place. */
    private boolean isPlain(Class<?> record) {
        accept(new Tracer(), SKIP_DEBUG);
        StringBuilder assignments = new StringBuilder();
        StringBuilder forbidden = new StringBuilder("store|put:");
        int slot = 1;
        for (RecordComponent component : record.getRecordComponents()) {
            String name = component.getName();
            Class<?> type = component.getType();
            // Jackson prefers a getter to the accessor.
            if (!traceOf(name + Type.getMethodDescriptor(component.getAccessor()))
                            .equals(";load0;get:" + name + ";")
                    || Stream.of("get", "is")
                            .anyMatch(verb -> ClassUtils.hasMethod(record, verb + StringUtils.capitalize(name)))) {
                return false;
            }
            assignments.append(";load0;load" + slot + ";put:" + name);
            if (type.isArray() || Collection.class.isAssignableFrom(type)) {
                forbidden.append("|load" + slot + ";");
            }
            slot += Type.getType(type).getSize();
        }
        Type[] parameters = Stream.of(record.getRecordComponents())
                .map(each -> Type.getType(each.getType()))
                .toArray(Type[]::new);
        String constructor = traceOf("<init>" + Type.getMethodDescriptor(Type.VOID_TYPE, parameters));
        String ending = assignments + ";";
        return constructor.endsWith(ending)
                && !Pattern.compile(forbidden.toString())
                        .matcher(constructor.substring(0, constructor.length() - ending.length()))
                        .find();
    }

    private String traceOf(String method) {
        return String.valueOf(traces.get(method));
    }

    @Override
    protected void readBytecodeInstructionOffset(int offset) {
        trace.append(';');
    }

    private final class Tracer extends ClassVisitor {

        Tracer() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        @Override
        public MethodVisitor visitMethod(
                int access, String name, String descriptor, String signature, String[] thrown) {
            trace = new StringBuilder();
            traces.put(name + descriptor, trace);
            return new MethodVisitor(api) {
                @Override
                public void visitVarInsn(int opcode, int slot) {
                    trace.append(opcode >= Opcodes.ISTORE ? "store" : "load" + slot);
                }

                @Override
                public void visitIincInsn(int slot, int increment) {
                    trace.append("store");
                }

                @Override
                public void visitFieldInsn(int opcode, String owner, String field, String type) {
                    trace.append(
                            opcode == Opcodes.PUTFIELD
                                    ? "put:" + field
                                    : opcode == Opcodes.GETFIELD ? "get:" + field : "");
                }
            };
        }
    }
}
