package org.backplane.module.tvmffi.typed;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;

/**
 * Writes the classes of {@link Proxies}. Java 22 has no class-file API, and code with no branch needs none. The numbers
 * are from chapters 4 and 6 of the JVM specification.
 */
final class ProxyWriter {
    static final String LOOKUP = "lookup";

    private static final int MAGIC = 0xCAFEBABE;
    private static final int JAVA_22 = 66;
    private static final int SYNTHETIC_CLASS = 0x1020;

    private static final int UTF8 = 1;
    private static final int INTEGER = 3;
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int NAME_AND_TYPE = 12;
    private static final int METHOD_HANDLE = 15;
    private static final int DYNAMIC = 17;

    private static final int SIPUSH = 0x11;
    private static final int LDC_W = 0x13;
    private static final int ILOAD = 0x15;
    private static final int ALOAD_0 = 0x2a;
    private static final int ALOAD_1 = 0x2b;
    private static final int AALOAD = 0x32;
    private static final int IRETURN = 0xac;
    private static final int ARETURN = 0xb0;
    private static final int RETURN = 0xb1;
    private static final int GETFIELD = 0xb4;
    private static final int PUTFIELD = 0xb5;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKESPECIAL = 0xb7;
    private static final int INVOKESTATIC = 0xb8;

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

    /** Writes a class whose private method {@link #LOOKUP} is {@code return MethodHandles.lookup()}. */
    static byte[] lookupSource(String name) {
        try {
            return new ProxyWriter().writeLookupSource(name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Writes a class whose method number {@code i} is {@code return handle.invokeExact(receivers[i], arguments)}. That
     * handle is item {@code i} of the class data, and the constructor takes the receivers.
     */
    static byte[] proxy(String name, Class<?> type, List<Method> methods) {
        try {
            return new ProxyWriter().writeProxy(name, type, methods);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private byte[] writeLookupSource(String name) throws IOException {
        String descriptor = MethodType.methodType(MethodHandles.Lookup.class).descriptorString();
        int lookup = member(METHOD, classNamed(MethodHandles.class.getName()), LOOKUP, descriptor);
        body.shorts(Modifier.FINAL | SYNTHETIC_CLASS, classNamed(name), classNamed(Object.class.getName()));
        body.shorts(0, 0, 1); // No interface, no field and one method.
        writeMethod(
                Modifier.PRIVATE | Modifier.STATIC,
                LOOKUP,
                descriptor,
                0,
                new Bytes().op(INVOKESTATIC, lookup).op(ARETURN));
        body.shorts(0); // No attribute.
        return file();
    }

    private byte[] writeProxy(String name, Class<?> type, List<Method> methods) throws IOException {
        int self = classNamed(name);
        int object = classNamed(Object.class.getName());
        int handle = classNamed(MethodHandle.class.getName());
        int receivers = member(FIELD, self, "receivers", RECEIVERS);
        body.shorts(Modifier.PUBLIC | Modifier.FINAL | SYNTHETIC_CLASS, self, object, 1, classNamed(type.getName()));
        body.shorts(1, Modifier.PRIVATE | Modifier.FINAL, text("receivers"), text(RECEIVERS), 0);
        body.shorts(1 + methods.size());

        Bytes constructor = new Bytes().op(ALOAD_0).op(INVOKESPECIAL, member(METHOD, object, "<init>", "()V"));
        constructor.op(ALOAD_0).op(ALOAD_1).op(PUTFIELD, receivers).op(RETURN);
        writeMethod(Modifier.PUBLIC, "<init>", "(" + RECEIVERS + ")V", 2, constructor);

        for (int index = 0; index < methods.size(); index++) {
            Method method = methods.get(index);
            MethodType own = typeOf(method);
            int constant = member(DYNAMIC, index, ConstantDescs.DEFAULT_NAME, MethodHandle.class.descriptorString());
            Bytes code = new Bytes().op(LDC_W, constant);
            code.op(ALOAD_0).op(GETFIELD, receivers).op(SIPUSH, index).op(AALOAD);
            int slots = 1;
            for (Class<?> parameter : method.getParameterTypes()) {
                code.op(ILOAD + kind(parameter)).write(slots);
                slots += parameter == long.class || parameter == double.class ? 2 : 1;
            }
            String called = own.insertParameterTypes(0, Object.class).descriptorString();
            code.op(INVOKEVIRTUAL, member(METHOD, handle, "invokeExact", called));
            code.op(IRETURN + kind(method.getReturnType()));
            writeMethod(Modifier.PUBLIC, method.getName(), own.descriptorString(), slots, code);
        }
        writeBootstraps(methods.size());
        return file();
    }

    /** Writes the class's one attribute, in which entry {@code i} is {@code MethodHandles.classDataAt(i)}. */
    private void writeBootstraps(int count) throws IOException {
        int classDataAt = member(
                METHOD,
                classNamed(MethodHandles.class.getName()),
                "classDataAt",
                ConstantDescs.BSM_CLASS_DATA_AT.lookupDescriptor());
        pool.op(METHOD_HANDLE).op(MethodHandleInfo.REF_invokeStatic, classDataAt);
        int bootstrap = ++constants;
        Bytes entries = new Bytes().shorts(count);
        for (int index = 0; index < count; index++) {
            pool.op(INTEGER).writeInt(index);
            entries.shorts(bootstrap, 1, ++constants);
        }
        body.shorts(1, text("BootstrapMethods")).writeInt(entries.size());
        body.write(entries.toArray());
    }

    private byte[] file() throws IOException {
        Bytes file = new Bytes();
        file.writeInt(MAGIC);
        file.shorts(0, JAVA_22, constants + 1).write(pool.toArray());
        file.write(body.toArray());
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

    private void writeMethod(int modifiers, String name, String descriptor, int slots, Bytes code) throws IOException {
        body.shorts(modifiers, text(name), text(descriptor), 1, text("Code"));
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

    /** A dynamic constant has the same form, with the number of its bootstrap method as the owner. */
    private int member(int tag, int owner, String name, String descriptor) throws IOException {
        pool.op(NAME_AND_TYPE, text(name), text(descriptor));
        pool.op(tag, owner, ++constants);
        return ++constants;
    }
}
