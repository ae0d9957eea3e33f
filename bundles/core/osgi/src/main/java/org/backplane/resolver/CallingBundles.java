package org.backplane.resolver;

import static java.util.Objects.requireNonNullElse;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.engine.container.CallerLookup;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleReference;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.namespace.PackageNamespace;
import org.osgi.framework.wiring.BundleWire;
import org.osgi.framework.wiring.BundleWiring;

/** Finds the bundle that is calling a backend, by the classes on a stack. */
final class CallingBundles implements CallerLookup {
    private static final StackWalker STACK = StackWalker.getInstance(
            Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE, StackWalker.Option.DROP_METHOD_INFO));

    private final Set<Long> own = new HashSet<>();

    private final BundleContext resolver;

    CallingBundles(Bundle backend, BundleContext resolver) {
        this.resolver = resolver;
        addWithImports(backend.adapt(BundleWiring.class));
        FrameworkUtil.getBundle(CallingBundles.class.getClassLoader()).ifPresent(core -> own.add(core.getBundleId()));
    }

    private void addWithImports(@Nullable BundleWiring wiring) {
        if (wiring != null && own.add(wiring.getBundle().getBundleId())) {
            List<BundleWire> imports = wiring.getRequiredWires(PackageNamespace.PACKAGE_NAMESPACE);
            requireNonNullElse(imports, List.<BundleWire>of())
                    .forEach(wire -> addWithImports(wire.getProviderWiring()));
        }
    }

    @Override
    public Optional<String> ofCurrentThread() {
        return STACK.walk(frames -> first(frames.<Bundle>mapMulti((frame, bundles) -> {
            if (frame.getDeclaringClass().getClassLoader() instanceof BundleReference loader) {
                bundles.accept(loader.getBundle());
            }
        })));
    }

    /** Another thread's stack has only the names of classes, so each is looked for among the bundles' files. */
    @Override
    public Optional<String> of(StackTraceElement[] stack) {
        List<Bundle> installed = List.of(resolver.getBundles());
        return first(Stream.of(stack)
                .filter(frame -> frame.getModuleName() == null)
                .map(frame -> frame.getClassName().replace('.', '/') + ".class")
                .flatMap(file -> installed.stream().filter(bundle -> has(bundle, file))));
    }

    private static boolean has(Bundle bundle, String file) {
        try {
            return bundle.getEntry(file) != null;
        } catch (IllegalStateException _) {
            return false; // It was uninstalled just now.
        }
    }

    private Optional<String> first(Stream<Bundle> nearestFirst) {
        return nearestFirst
                .filter(bundle -> !own.contains(bundle.getBundleId()))
                .findFirst()
                .map(Bundle::getSymbolicName);
    }
}
