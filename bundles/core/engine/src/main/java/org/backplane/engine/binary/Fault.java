package org.backplane.engine.binary;

import java.io.IOException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Platform;

/** Why one file cannot be loaded. */
public final class Fault extends Exception {
    private static final long serialVersionUID = 1;
    public static final String REINSTALL =
            "install it again, for example with pip install --force-reinstall --no-cache-dir PACKAGE";

    private final Finding.Code code;
    private final String problem;
    private final String fix;

    /** The problem continues a sentence that starts with the file, as in "is empty". */
    public Fault(Finding.Code code, String problem, String fix) {
        super(problem, null, false, false);
        this.code = code;
        this.problem = problem;
        this.fix = fix;
    }

    public static Fault foreign(String builtFor) {
        return new Fault(
                Finding.Code.WRONG_PLATFORM,
                "is built for " + builtFor,
                "install the build for " + Platform.require().system() + " on " + System.getProperty("os.arch"));
    }

    public static Fault notALibrary(String problem) {
        return new Fault(Finding.Code.NOT_A_LIBRARY, problem, "give the path of a shared library, or " + REINSTALL);
    }

    public static Fault damaged(String how) {
        return new Fault(Finding.Code.NOT_A_LIBRARY, "is damaged: " + how, REINSTALL);
    }

    public static Fault truncated(long size, long needed) {
        return new Fault(
                Finding.Code.TRUNCATED,
                "is cut off: it has " + size + " bytes, and needs at least " + needed,
                "check for a full disk or a broken download, and " + REINSTALL);
    }

    public static Fault unreadable(IOException e) {
        return new Fault(
                Finding.Code.NOT_PERMITTED, "cannot be read: " + e.getMessage(), "check its permissions and its disk");
    }

    public Finding.Code code() {
        return code;
    }

    public Finding about(Object file) {
        return new Finding(code, file + " " + problem, fix);
    }

    public BackendUnavailableException refusalOf(Object file) {
        return new BackendUnavailableException(code, file + " " + problem, fix);
    }
}
