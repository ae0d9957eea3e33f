package org.backplane.module.tvmffi.abi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.backplane.runtime.Ffm;

/** The reference counts in an object's header. The ABI fixes them, so they work with no runtime. */
public final class ReferenceCounts {
    private static final MethodHandle DELETE = Ffm.downcall(FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_INT), false);
    private static final int DESTROY = 1;
    private static final int FREE = 2;

    private ReferenceCounts() {}

    /** Writes the header of a new object. */
    public static void initialise(long object, int type, long deleter) {
        Memory.putLong(object, Abi.ONE_WEAK + 1);
        Memory.putLong(object + Abi.TYPE_INDEX, type);
        Memory.putLong(object + Abi.DELETER, deleter);
    }

    public static void retain(long object) {
        Memory.add(object, 1);
    }

    public static void release(long object) {
        long before = Memory.add(object, -1);
        if (before == Abi.ONE_WEAK + 1) {
            delete(object, DESTROY | FREE);
        } else if ((int) before == 1) {
            // All strong references together hold one weak one.
            delete(object, DESTROY);
            if (Memory.add(object, -Abi.ONE_WEAK) == Abi.ONE_WEAK) {
                delete(object, FREE);
            }
        }
    }

    /** Releases what a {@code TVMFFIAny} owns, and leaves None in it. */
    public static void clear(long slot) {
        boolean owns = Memory.getInt(slot) >= Abi.FIRST_OBJECT;
        long object = Memory.getLong(slot + Abi.PAYLOAD);
        Memory.putAny(slot, Abi.NONE, 0);
        if (owns && object != 0) {
            release(object);
        }
    }

    /** Returns whether anything refers to an object beyond this many references of the caller's. */
    public static boolean isShared(long object, int own) {
        return Memory.getVolatile(object) != Abi.ONE_WEAK + own;
    }

    private static void delete(long object, int flags) {
        long deleter = Memory.getLong(object + Abi.DELETER);
        try {
            if (deleter != 0) {
                DELETE.invokeExact(MemorySegment.ofAddress(deleter), object, flags);
            }
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }
}
