package org.backplane.linux.elf;

import java.io.IOException;
import org.backplane.api.Finding;

/** Why one file cannot be loaded. */
final class Fault extends Exception {
    private static final long serialVersionUID = 1;
    static final String REINSTALL =
            "install it again, for example with pip install --force-reinstall --no-cache-dir PACKAGE";

    private final Finding.Code code;
    private final String problem;
    private final String fix;

    /** The problem continues a sentence that starts with the file, as in "is empty". */
    Fault(Finding.Code code, String problem, String fix) {
        super(problem, null, false, false);
        this.code = code;
        this.problem = problem;
        this.fix = fix;
    }

    static Fault foreign(String builtFor) {
        return new Fault(
                Finding.Code.WRONG_PLATFORM,
                "is built for " + builtFor,
                "install the build for 64-bit Linux with glibc on " + System.getProperty("os.arch"));
    }

    static Fault notALibrary(String problem) {
        return new Fault(Finding.Code.NOT_A_LIBRARY, problem, "give the path of a shared library, or " + REINSTALL);
    }

    static Fault unreadable(IOException e) {
        return new Fault(
                Finding.Code.NOT_PERMITTED, "cannot be read: " + e.getMessage(), "check its permissions and its disk");
    }

    Finding.Code code() {
        return code;
    }

    Finding about(Object file) {
        return new Finding(code, file + " " + problem, fix);
    }
}
