package org.backplane.deploy;

import java.nio.file.Path;
import java.util.Optional;
import org.backplane.deploy.folder.Installer;
import org.backplane.deploy.folder.Refusal;
import org.osgi.framework.Bundle;

/**
 * A jar that is to be installed, or to take a bundle's place.
 *
 * @param replaced the bundle that it updates
 * @param earlier the deployed contents that this bundle has now, or nothing if they came from its location
 */
record BundleChange(Installer.Request request, BundleJar jar, Optional<Bundle> replaced, Optional<Path> earlier) {
    Path file() {
        return jar.snapshot().file();
    }

    void refuse(Refusal refusal) {
        request.outcome().completeExceptionally(refusal);
    }
}
