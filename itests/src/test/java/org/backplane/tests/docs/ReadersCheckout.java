package org.backplane.tests.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Launch;

/** A folder to type the docs' commands in: a checkout in which {@code ./backplane} has built the examples. */
final class ReadersCheckout {
    /** It has {@code bin/backplane} too, as the distribution does. */
    private static final String SET_UP = """
            here=$PWD
            (cd "$CHECKOUT" && cp --parents scripts/find-jdk examples/*/target/*-SNAPSHOT.jar "$here")
            cp -R "$CHECKOUT/examples/kernel" examples && rm -rf examples/kernel/target
            printf '#!/bin/sh\\nexec sh "$LAUNCHER" "$@"\\n' >backplane && chmod +x backplane
            mkdir bin && cp backplane bin
            """;

    private ReadersCheckout() {}

    /** Fills the folder, and returns the means to start commands there. */
    static Launch in(Path folder) throws Exception {
        Launch launch = new Launch(folder).with("CHECKOUT", Checkout.root()).with("LAUNCHER", Launch.script());
        Process process = launch.builder(List.of("sh", "-ec", SET_UP))
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return launch;
    }
}
