package org.backplane.module.tvmffi.typed;

import static org.objectweb.asm.Opcodes.AALOAD;
import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ALOAD;

import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.List;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Writes the classes of {@link Proxies}, with ASM, since Java 22 has no class-file API. */
final class ProxyWriter {
    static final String LOOKUP = "lookup";

    private static final String OBJECT = Type.getInternalName(Object.class);
    private static final String HANDLES = Type.getInternalName(MethodHandles.class);
    private static final Type HANDLE = Type.getType(MethodHandle.class);
    private static final String RECEIVERS = "receivers";
    private static final String ARRAY = Object[].class.descriptorString();
    private static final Handle CLASS_DATA_AT = new Handle(
            Opcodes.H_INVOKESTATIC, HANDLES, "classDataAt", ConstantDescs.BSM_CLASS_DATA_AT.lookupDescriptor(), false);

    private final ClassWriter file = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    private final String self;

    private ProxyWriter(String name, int access, String... interfaces) {
        self = name.replace('.', '/');
        file.visit(Opcodes.V22, access | ACC_FINAL | Opcodes.ACC_SYNTHETIC, self, null, OBJECT, interfaces);
    }

    static MethodType typeOf(Method method) {
        return MethodType.methodType(method.getReturnType(), method.getParameterTypes());
    }

    /** Writes a class whose private method {@link #LOOKUP} is {@code return MethodHandles.lookup()}. */
    static byte[] lookupSource(String name) {
        ClassWriter file = new ProxyWriter(name, 0).file;
        String descriptor = MethodType.methodType(MethodHandles.Lookup.class).descriptorString();
        MethodVisitor code = file.visitMethod(ACC_PRIVATE | ACC_STATIC, LOOKUP, descriptor, null, null);
        code.visitMethodInsn(Opcodes.INVOKESTATIC, HANDLES, LOOKUP, descriptor, false);
        end(code, MethodHandles.Lookup.class);
        return file.toByteArray();
    }

    /**
     * Writes a class whose method number {@code i} is {@code return handle.invokeExact(receivers[i], arguments)}. That
     * handle is item {@code i} of the class data, and the constructor takes the receivers.
     */
    static byte[] proxy(String name, Class<?> type, List<Method> methods) {
        ProxyWriter writer = new ProxyWriter(name, ACC_PUBLIC, Type.getInternalName(type));
        writer.writeConstructor();
        for (int index = 0; index < methods.size(); index++) {
            writer.writeMethod(index, methods.get(index));
        }
        return writer.file.toByteArray();
    }

    private void writeConstructor() {
        file.visitField(ACC_PRIVATE | ACC_FINAL, RECEIVERS, ARRAY, null, null);
        MethodVisitor code = file.visitMethod(ACC_PUBLIC, "<init>", "(" + ARRAY + ")V", null, null);
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(Opcodes.INVOKESPECIAL, OBJECT, "<init>", "()V", false);
        code.visitVarInsn(ALOAD, 0);
        code.visitVarInsn(ALOAD, 1);
        code.visitFieldInsn(Opcodes.PUTFIELD, self, RECEIVERS, ARRAY);
        end(code, void.class);
    }

    private void writeMethod(int index, Method method) {
        MethodVisitor code =
                file.visitMethod(ACC_PUBLIC, method.getName(), Type.getMethodDescriptor(method), null, null);
        code.visitLdcInsn(
                new ConstantDynamic(ConstantDescs.DEFAULT_NAME, HANDLE.getDescriptor(), CLASS_DATA_AT, index));
        code.visitVarInsn(ALOAD, 0);
        code.visitFieldInsn(Opcodes.GETFIELD, self, RECEIVERS, ARRAY);
        code.visitLdcInsn(index);
        code.visitInsn(AALOAD);
        int slot = 1;
        for (Type parameter : Type.getArgumentTypes(method)) {
            code.visitVarInsn(parameter.getOpcode(Opcodes.ILOAD), slot);
            slot += parameter.getSize();
        }
        String called = typeOf(method).insertParameterTypes(0, Object.class).descriptorString();
        code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, HANDLE.getInternalName(), "invokeExact", called, false);
        end(code, method.getReturnType());
    }

    private static void end(MethodVisitor code, Class<?> result) {
        code.visitInsn(Type.getType(result).getOpcode(Opcodes.IRETURN));
        code.visitMaxs(0, 0);
    }
}
