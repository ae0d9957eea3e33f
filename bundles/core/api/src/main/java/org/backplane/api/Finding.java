package org.backplane.api;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;

/**
 * One reason why something is unavailable.
 *
 * @param code the kind of fault
 * @param message what failed and why, with the system's own text where there is some
 * @param fix what to change
 */
public record Finding(Code code, String message, String fix) implements Serializable {
    /** The kinds of fault. Scripts rely on these names. */
    public enum Code {
        /** No file was found. */
        NOT_FOUND,
        /** The file is not a shared library. */
        NOT_A_LIBRARY,
        /** The file ends early. */
        TRUNCATED,
        /** The file is for another processor, word size or system. */
        WRONG_PLATFORM,
        /** The file may not be read or run, or the JVM denies native access. */
        NOT_PERMITTED,
        /** A library that the file needs is missing. */
        MISSING_DEPENDENCY,
        /** The library, or one that it needs, has the wrong version. */
        VERSION_MISMATCH,
        /** The file needs a symbol that nothing defines. */
        UNDEFINED_SYMBOL,
        /** The backend needs a function that the library lacks. */
        MISSING_SYMBOL,
        /** The library ends the process that loads it. */
        CRASHES,
        /** Loading or checking the library does not end. */
        HANGS,
        /** The library replaces a signal handler that the JVM needs. */
        TAKES_SIGNALS,
        /** The file is a vendor's link-time stub. */
        STUB_LIBRARY,
        /** The library works, and has no device. */
        NO_DEVICE,
        /** No backend that fits is installed and enabled. */
        BACKEND_MISSING,
        /** The change cannot be made in a running process. */
        NEEDS_RESTART,
        /** Native backends do not run on this system. */
        UNSUPPORTED_OS,
        /** A warning: the library works, and stays mapped once loaded. */
        CANNOT_UNLOAD,
        /** The backend's own set-up or check threw an error. */
        CHECK_FAILED,
        /** A setting has a value that cannot be used. */
        BAD_SETTING,
        /** The library needs more static thread-local storage than the process has left. */
        NO_THREAD_STORAGE,
        /** A warning: the library works, and a call could replace a signal handler that the JVM needs. */
        MAY_TAKE_SIGNALS,
        /** {@code backplane.isolate} names something that cannot run in a worker. */
        CANNOT_ISOLATE,
        /** A warning: {@code backplane.isolate} names a backend in Java that needs the framework, so it stays in this JVM. */
        NOT_ISOLATED;

        /** Returns whether a library with this finding is usable all the same. */
        public boolean isWarning() {
            return this == CANNOT_UNLOAD || this == MAY_TAKE_SIGNALS || this == NOT_ISOLATED;
        }
    }

    public Finding {
        requireNonNull(code, "code");
        requireNonNull(message, "message");
        requireNonNull(fix, "fix");
    }

    /** Returns the message, and the fix on a second line. */
    @Override
    public String toString() {
        return message + "\n  fix: " + fix;
    }
}
