package org.backplane.module.tvmffi;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;

/**
 * Writes a class whose method number {@code i} is {@code return handles[i].invokeExact(receivers[i], arguments)}.
 * Java 22 has no class-file API, and code with no branch needs none. The numbers are from chapters 4 and 6 of the JVM
 * specification.
 */
final class ProxyWriter {
    private static final int MAGIC = 0xCAFEBABE;
    private static final int JAVA_22 = 66;
    private static final int SYNTHETIC_CLASS = 0x1020;

    private static final int UTF8 = 1;
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int NAME_AND_TYPE = 12;

    private static final int SIPUSH = 0x11;
    private static final int ILOAD = 0x15;
    private static final int ALOAD_0 = 0x2a;
    private static final int ALOAD_1 = 0x2b;
    private static final int ALOAD_2 = 0x2c;
    private static final int AALOAD = 0x32;
    private static final int IRETURN = 0xac;
    private static final int RETURN = 0xb1;
    private static final int GETFIELD = 0xb4;
    private static final int PUTFIELD = 0xb5;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKESPECIAL = 0xb7;

    private static final String HANDLES = MethodHandle[].class.descriptorString();
    private static final String RECEIVERS = Object[].class.descriptorString();

    private static final class Bytes extends DataOutputStream {
        Bytes() {
            super(new ByteArrayOutputStream());
        }

        Bytes shorts(int... values) throws IOException {
            for (int value : values) {
                writeShort(value);
            }
            return this;
        }

        Bytes op(int code, int... operands) throws IOException {
            write(code);
            return shorts(operands);
        }

        byte[] toArray() {
            return ((ByteArrayOutputStream) out).toByteArray();
        }
    }

    private final Bytes pool = new Bytes();
    private final Bytes body = new Bytes();
    private int constants;

    private ProxyWriter() {}

    static MethodType typeOf(Method method) {
        return MethodType.methodType(method.getReturnType(), method.getParameterTypes());
    }

    static byte[] write(String name, Class<?> type, List<Method> methods) {
        try {
            return new ProxyWriter().writeClass(name, type, methods);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private byte[] writeClass(String name, Class<?> type, List<Method> methods) throws IOException {
        int self = classNamed(name);
        int object = classNamed(Object.class.getName());
        int handle = classNamed(MethodHandle.class.getName());
        int handles = member(FIELD, self, "handles", HANDLES);
        int receivers = member(FIELD, self, "receivers", RECEIVERS);
        body.shorts(Modifier.PUBLIC | Modifier.FINAL | SYNTHETIC_CLASS, self, object, 1, classNamed(type.getName()));
        body.shorts(2, Modifier.PRIVATE | Modifier.FINAL, text("handles"), text(HANDLES), 0);
        body.shorts(Modifier.PRIVATE | Modifier.FINAL, text("receivers"), text(RECEIVERS), 0);
        body.shorts(1 + methods.size());

        Bytes constructor = new Bytes().op(ALOAD_0).op(INVOKESPECIAL, member(METHOD, object, "<init>", "()V"));
        constructor.op(ALOAD_0).op(ALOAD_1).op(PUTFIELD, handles);
        constructor.op(ALOAD_0).op(ALOAD_2).op(PUTFIELD, receivers);
        writeMethod("<init>", "(" + HANDLES + RECEIVERS + ")V", 3, constructor.op(RETURN));

        for (int index = 0; index < methods.size(); index++) {
            Method method = methods.get(index);
            MethodType own = typeOf(method);
            Bytes code = new Bytes();
            code.op(ALOAD_0).op(GETFIELD, handles).op(SIPUSH, index).op(AALOAD);
            code.op(ALOAD_0).op(GETFIELD, receivers).op(SIPUSH, index).op(AALOAD);
            int slots = 1;
            for (Class<?> parameter : method.getParameterTypes()) {
                code.op(ILOAD + kind(parameter)).write(slots);
                slots += parameter == long.class || parameter == double.class ? 2 : 1;
            }
            String called = own.insertParameterTypes(0, Object.class).descriptorString();
            code.op(INVOKEVIRTUAL, member(METHOD, handle, "invokeExact", called));
            writeMethod(
                    method.getName(), own.descriptorString(), slots, code.op(IRETURN + kind(method.getReturnType())));
        }

        Bytes file = new Bytes();
        file.writeInt(MAGIC);
        file.shorts(0, JAVA_22, constants + 1).write(pool.toArray());
        file.write(body.shorts(0).toArray());
        return file.toArray();
    }

    /** Loads and returns each come in this order of types. */
    private static int kind(Class<?> type) {
        return type.isPrimitive()
                ? Math.max(
                        0,
                        List.of(int.class, long.class, float.class, double.class, Object.class, void.class)
                                .indexOf(type))
                : 4;
    }

    private void writeMethod(String name, String descriptor, int slots, Bytes code) throws IOException {
        body.shorts(Modifier.PUBLIC, text(name), text(descriptor), 1, text("Code"));
        body.writeInt(12 + code.size());
        body.shorts(slots + 2, slots).writeInt(code.size());
        body.write(code.toArray());
        body.shorts(0, 0);
    }

    private int text(String text) throws IOException {
        pool.op(UTF8).writeUTF(text);
        return ++constants;
    }

    private int classNamed(String name) throws IOException {
        pool.op(CLASS, text(name.replace('.', '/')));
        return ++constants;
    }

    private int member(int tag, int owner, String name, String descriptor) throws IOException {
        pool.op(NAME_AND_TYPE, text(name), text(descriptor));
        pool.op(tag, owner, ++constants);
        return ++constants;
    }
}
