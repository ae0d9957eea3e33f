package org.backplane.testkit;

import aQute.bnd.osgi.Builder;
import aQute.bnd.osgi.FileResource;
import aQute.bnd.osgi.Jar;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URL;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.backplane.api.Contract;
import org.backplane.runtime.Platform;
import org.osgi.framework.Constants;

/** Builds a bundle with bnd from packages on the class path, as a user's own build would. */
public final class BundleBuilder {
    private final Map<String, String> instructions = new HashMap<>();
    private final Map<String, Path> libraries = new HashMap<>();
    private final Set<Class<?>> classPath = new LinkedHashSet<>(List.of(Contract.class));

    public BundleBuilder(String symbolicName) {
        instructions.put(Constants.BUNDLE_SYMBOLICNAME, symbolicName);
        instructions.put(Constants.IMPORT_PACKAGE, "!org.jspecify.*,*");
        instructions.put("-noimportjava", "true");
    }

    public BundleBuilder exporting(Class<?> memberOfPackage) {
        return add(Constants.EXPORT_PACKAGE, memberOfPackage);
    }

    public BundleBuilder containing(Class<?> memberOfPackage) {
        return add("Private-Package", memberOfPackage);
    }

    public BundleBuilder withHeader(String name, String value) {
        instructions.put(name, value);
        return this;
    }

    public BundleBuilder carrying(Path library) {
        libraries.put(Platform.require().bundleFolder() + library.getFileName(), library);
        return this;
    }

    private BundleBuilder add(String header, Class<?> member) {
        instructions.merge(header, member.getPackageName(), (first, second) -> first + "," + second);
        classPath.add(member);
        return this;
    }

    public byte[] build() throws Exception {
        try (Builder builder = new Builder()) {
            instructions.forEach(builder::setProperty);
            for (URL location : classPath.stream()
                    .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                    .distinct()
                    .toList()) {
                builder.addClasspath(new File(location.toURI()));
            }
            Jar jar = builder.build();
            if (!builder.getErrors().isEmpty()) {
                throw new IllegalStateException("bnd failed: " + builder.getErrors());
            }
            for (Map.Entry<String, Path> library : libraries.entrySet()) {
                jar.putResource(library.getKey(), new FileResource(library.getValue()));
            }
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            jar.write(bytes);
            return bytes.toByteArray();
        }
    }
}
