package org.backplane.module.tvmffi.typed;

import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.filterArguments;
import static java.lang.invoke.MethodHandles.filterReturnValue;
import static java.lang.invoke.MethodHandles.foldArguments;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodHandles.permuteArguments;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.backplane.module.Tensor;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.module.tvmffi.abi.SafeCalls;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.FunctionLink;

/**
 * Builds the method handle behind one method of a bound interface, out of the {@link TypedSteps}. The JIT compiler
 * makes one piece of code of it. That takes the {@link FunctionLink} as an argument, so it serves every module.
 */
public final class TypedCalls {
    /** Past this, a method handle would have more parameters than the JVM allows. */
    private static final int MOST_PARAMETERS = 60;
    /** The steps of a call take the target, the frame and the link before the method's own parameters. */
    private static final int TARGET = 0;

    private static final int FRAME = 1;
    private static final int FIRST = 3;

    private TypedCalls() {}

    /** Implements an interface. Each method is checked against the function that it is given. */
    public static <T> T implement(Class<T> type, Function<Method, FunctionLink> functions) {
        return Proxies.implement(type, TypedCalls::handleOf, method -> {
            FunctionLink link = functions.apply(method);
            link.require(function -> TypeCheck.check(method, function));
            return link;
        });
    }

    private static MethodHandle handleOf(Method method) {
        MethodType type = methodType(method.getReturnType(), method.getParameterTypes());
        boolean direct = type.returnType().isPrimitive()
                && type.parameterCount() <= MOST_PARAMETERS
                && type.parameterList().stream().allMatch(each -> each.isPrimitive() || each == Tensor.class);
        return direct ? direct(type) : dynamic(type);
    }

    private static MethodHandle dynamic(MethodType type) {
        return insertArguments(
                        step(TypeCheck.takesStream(type.parameterArray()) ? "callOnStream" : "callDynamically"),
                        0,
                        type.returnType())
                .asCollector(Object[].class, type.parameterCount())
                .asType(type.insertParameterTypes(0, Object.class));
    }

    private static MethodHandle direct(MethodType type) {
        MethodType inner = type.insertParameterTypes(0, CallTarget.class, long.class, FunctionLink.class)
                .changeReturnType(long.class);
        MethodHandle finish = insertArguments(step("finish"), 0, type.returnType());
        MethodHandle call = foldArguments(
                foldArguments(entered(inner, finish, step("leave")), step("enter")),
                insertArguments(step("takeFrame"), 0, type.parameterCount()));
        if (type.parameterCount() <= CallFrames.ROOM) {
            MethodHandle atHome = foldArguments(entered(inner, finish, step("leaveHome")), FRAME, step("homeFrame"));
            MethodHandle otherwise = dropArguments(outOfLine(call), TARGET, CallTarget.class);
            call = foldArguments(
                    MethodHandles.guardWithTest(step("hasEntered"), atHome, otherwise), step("tryEnterAtHome"));
        }
        boolean floating = type.returnType() == float.class || type.returnType() == double.class;
        return MethodHandles.explicitCastArguments(
                floating ? filterReturnValue(call, step("toDouble")) : call,
                type.insertParameterTypes(0, Object.class));
    }

    /** Returns all that follows a call's entry. {@code leave} takes what was thrown, the result, and any steps' parameters. */
    private static MethodHandle entered(MethodType inner, MethodHandle finish, MethodHandle leave) {
        int[] tensors = IntStream.range(FIRST, inner.parameterCount())
                .filter(at -> inner.parameterType(at) == Tensor.class)
                .toArray();
        MethodHandle body = foldArguments(
                pick(finish, inner.insertParameterTypes(0, int.class), 0, 1 + TARGET, 1 + FRAME),
                leanestDowncall(inner, tensors));
        for (int at = inner.parameterCount() - 1; at >= FIRST; at--) {
            body = foldArguments(body, pick(writer(inner.parameterType(at), at - FIRST), inner, TARGET, FRAME, at));
        }

        MethodType after = inner.insertParameterTypes(0, Throwable.class, long.class);
        MethodHandle cleanup = pick(
                leave, after, IntStream.range(0, leave.type().parameterCount()).toArray());
        for (int at : tensors) {
            cleanup = foldArguments(cleanup, pick(step("afterCall"), after, 2 + TARGET, 2 + at));
        }
        return MethodHandles.tryFinally(body, cleanup);
    }

    /**
     * Keeps the JIT compiler from inlining a handle, since an array's element is no constant to it. The ways of virtual
     * threads and pinned handles would otherwise take registers and branches from the common call.
     */
    private static MethodHandle outOfLine(MethodHandle handle) {
        MethodHandle fetch = insertArguments(
                MethodHandles.arrayElementGetter(MethodHandle[].class), 0, new MethodHandle[] {handle}, 0);
        return foldArguments(MethodHandles.exactInvoker(handle.type()), fetch);
    }

    /** FFM's guard of a segment costs several nanoseconds, so it is left out when no arena can be closed. */
    private static MethodHandle leanestDowncall(MethodType inner, int[] tensors) {
        MethodHandle any = dropArguments(MethodHandles.constant(boolean.class, false), 0, inner.parameterList());
        for (int at : tensors) {
            any = foldArguments(pick(step("needsGuard"), inner.insertParameterTypes(0, boolean.class), 0, 1 + at), any);
        }
        return MethodHandles.guardWithTest(any, downcall(inner, tensors), downcall(inner, new int[0]));
    }

    private static MethodHandle downcall(MethodType inner, int[] tensors) {
        MethodHandle call = insertArguments(SafeCalls.handle(tensors.length), 3, inner.parameterCount() - FIRST);
        Stream<String> filters = Stream.concat(
                Stream.of("code", "self", "arguments", "result"),
                IntStream.of(tensors).mapToObj(_ -> "memory"));
        return pick(
                filterArguments(call, 0, filters.map(TypedCalls::step).toArray(MethodHandle[]::new)),
                inner,
                IntStream.concat(IntStream.of(TARGET, TARGET, FRAME, FRAME), IntStream.of(tensors))
                        .toArray());
    }

    private static MethodHandle writer(Class<?> type, int index) {
        String name = type == Tensor.class
                ? "writeTensor"
                : type == boolean.class
                        ? "writeBoolean"
                        : type == float.class || type == double.class ? "writeDouble" : "writeLong";
        return insertArguments(step(name), 0, index).asType(methodType(void.class, CallTarget.class, long.class, type));
    }

    /** Adapts a handle to take all of some parameters, and to use those at the given positions. */
    private static MethodHandle pick(MethodHandle handle, MethodType all, int... positions) {
        return permuteArguments(handle, all.changeReturnType(handle.type().returnType()), positions);
    }

    private static MethodHandle step(String name) {
        Method method = Stream.of(TypedSteps.class.getDeclaredMethods())
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow();
        try {
            return MethodHandles.lookup().unreflect(method);
        } catch (IllegalAccessException e) {
            throw new LinkageError("cannot link " + method, e);
        }
    }
}
