package org.backplane.loader;

/** The loader for a JVM that has no framework, as the probe's has not. It is found through {@code ServiceLoader}. */
public final class StandaloneLoader extends BundleLoader {
    public StandaloneLoader() {
        super(new HandleCache());
    }
}
