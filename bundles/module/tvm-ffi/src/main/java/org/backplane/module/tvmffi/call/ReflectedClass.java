package org.backplane.module.tvmffi.call;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.module.ClassInfo;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelClass;
import org.backplane.module.KernelObject;
import org.backplane.module.Signature;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.Memory;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.runtime.Ffm;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/** One class of the type table, with what it inherits. The table never lets go of its functions. It is immutable. */
public final class ReflectedClass implements KernelClass {
    static final String CONSTRUCTOR = "__ffi_init__";

    private static final MethodHandle GETTER =
            Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG), false);

    private record Accessor(ClassInfo.Field field, long offset, MemorySegment getter) {}

    private final ObjectOwner owner;
    private final String name;
    private final Map<String, Accessor> fields = new LinkedHashMap<>();
    private final Map<String, CallTarget> methods = new LinkedHashMap<>();
    private final Map<String, CallTarget> staticMethods = new LinkedHashMap<>();
    private final @Nullable CallTarget constructor;
    private final ClassInfo info;

    /**
     * Reads a {@code TVMFFITypeInfo}.
     *
     * @param generatedConstructor the function to use if it declares no constructor, or 0
     */
    ReflectedClass(ObjectOwner owner, long type, long generatedConstructor) {
        this.owner = owner;
        this.name = Memory.spanText(type + Abi.TYPE_KEY);
        long[] ancestors =
                Memory.longs(Memory.getLong(type + Abi.TYPE_ANCESTORS), Memory.getInt(type + Abi.TYPE_DEPTH));
        for (long ancestor : ancestors) {
            addMembers(ancestor);
        }
        staticMethods.remove(CONSTRUCTOR); // An ancestor's makes an object of that class.
        addMembers(type);
        CallTarget declared = staticMethods.remove(CONSTRUCTOR);
        this.constructor = declared != null || generatedConstructor == 0
                ? declared
                : CallTarget.ofObject(owner, generatedConstructor, Metadata.none(CONSTRUCTOR));
        this.info = new ClassInfo(
                name,
                ancestors.length == 0
                        ? Optional.empty()
                        : Optional.of(Memory.spanText(ancestors[ancestors.length - 1] + Abi.TYPE_KEY)),
                Optional.ofNullable(constructor).map(CallTarget::info),
                fields.values().stream().map(Accessor::field).toList(),
                methods.values().stream().map(CallTarget::info).toList(),
                staticMethods.values().stream().map(CallTarget::info).toList());
    }

    private void addMembers(long type) {
        for (long i = 0; i < Memory.getInt(type + Abi.TYPE_FIELD_COUNT); i++) {
            long field = Memory.getLong(type + Abi.TYPE_FIELDS) + Abi.FIELD_SIZE * i;
            String key = Memory.spanText(field);
            Signature.Type declared = Metadata.fieldType(key, Memory.spanText(field + Abi.MEMBER_METADATA));
            fields.put(
                    key,
                    new Accessor(
                            new ClassInfo.Field(key, declared, docOf(field)),
                            Memory.getLong(field + Abi.FIELD_OFFSET),
                            MemorySegment.ofAddress(Memory.getLong(field + Abi.FIELD_GETTER))));
        }
        for (long i = 0; i < Memory.getInt(type + Abi.TYPE_METHOD_COUNT); i++) {
            long method = Memory.getLong(type + Abi.TYPE_METHODS) + Abi.METHOD_SIZE * i;
            // The table also keeps a class's constants among its methods.
            if (Memory.getInt(method + Abi.METHOD_FUNCTION) == Abi.FUNCTION) {
                String key = Memory.spanText(method);
                FunctionInfo described =
                        Metadata.read(key, Optional.of(Memory.spanText(method + Abi.MEMBER_METADATA)), docOf(method));
                long function = Memory.getLong(method + Abi.METHOD_FUNCTION + Abi.PAYLOAD);
                boolean isStatic = (Memory.getLong(method + Abi.MEMBER_FLAGS) & Abi.STATIC_METHOD) != 0;
                (isStatic ? staticMethods : methods).put(key, CallTarget.ofObject(owner, function, described));
            }
        }
    }

    private static Optional<String> docOf(long member) {
        return Optional.of(Memory.spanText(member + Abi.MEMBER_DOC)).filter(doc -> !doc.isEmpty());
    }

    @Override
    public ClassInfo info() {
        return info;
    }

    @Override
    public KernelObject newInstance(@Nullable Object... arguments) {
        if (constructor == null) {
            throw new IllegalArgumentException(name + " has no constructor"
                    + (staticMethods.isEmpty() ? "" : ": its static methods are " + staticMethods.keySet()));
        }
        Object made = call(constructor, arguments);
        if (made instanceof KernelObject object) {
            return object;
        }
        Values.discard(made, arguments);
        throw new IllegalArgumentException(name + " is a value in Java, and no object: pass that value instead");
    }

    @Override
    public @Nullable Object callStatic(String method, @Nullable Object... arguments) {
        return call(member(staticMethods, "static method", method), arguments);
    }

    @Nullable
    Object callOn(NativeObject self, String method, @Nullable Object @Nullable [] given) {
        @Nullable Object[] rest = DynamicCalls.argumentsOf(given);
        @Nullable Object[] arguments = new Object[rest.length + 1];
        arguments[0] = self;
        System.arraycopy(rest, 0, arguments, 1, rest.length);
        return call(member(methods, "method", method), arguments);
    }

    private @Nullable Object call(CallTarget function, @Nullable Object @Nullable [] arguments) {
        try (var _ = owner.root().hold()) {
            return DynamicCalls.call(function, DynamicCalls.argumentsOf(arguments));
        }
    }

    /** Reads a field of an object that the caller holds. */
    @Nullable
    Object read(long object, String field) {
        Accessor accessor = member(fields, "field", field);
        long frame = CallFrames.take(0);
        try (var _ = owner.root().hold()) {
            if ((int) GETTER.invokeExact(accessor.getter(), object + accessor.offset(), CallFrames.result(frame))
                    != 0) {
                throw owner.engine().errors.take(frame, field);
            }
            return Decoder.take(owner, List.of(), CallFrames.result(frame));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        } finally {
            CallFrames.give(frame);
        }
    }

    private <T> T member(Map<String, T> members, String kind, String wanted) {
        T found = members.get(wanted);
        if (found == null) {
            throw new IllegalArgumentException(name + " has no " + kind + " '" + wanted + "'"
                    + UserText.suggestion(wanted, members.keySet()).orElse("; it has " + members.keySet()));
        }
        return found;
    }

    @Override
    public String toString() {
        return name;
    }
}
