package org.backplane.embedded.application;

import java.nio.file.Path;
import org.backplane.embedded.Backplane;
import org.backplane.module.Modules;

/** A plain program: it loads a kernel and calls it, closes Backplane, and does both again. */
public final class Application {
    private Application() {}

    public static void main(String[] arguments) {
        Path library = Path.of(arguments[0]);
        for (int round = 0; round < 2; round++) {
            try (Backplane backplane = Backplane.start()) {
                Modules modules = backplane.get(Modules.class);
                modules.load("kernels", library);
                System.out.println(modules.module("kernels").function("shift").call(round));
            }
        }
        // One that is never closed must not keep the JVM alive.
        Backplane.builder().deploy(library.getParent()).start();
    }
}
