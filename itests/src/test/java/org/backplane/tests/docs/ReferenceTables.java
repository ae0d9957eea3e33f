package org.backplane.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.osgi.framework.namespace.PackageNamespace.PACKAGE_NAMESPACE;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.api.Setting;
import org.backplane.command.Command;
import org.backplane.command.Usage;
import org.backplane.testkit.Container;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.resource.Capability;

/** The tables of backends, commands, settings, findings and packages have all that the product has, and no more. */
abstract class ReferenceTables {
    private final Container container;
    private final List<String> backends;

    ReferenceTables(Container container) {
        this.container = container;
        backends = container.resolver().backends().stream()
                .map(BackendStatus::name)
                .toList();
    }

    @Test
    void backends() throws IOException {
        assertThat(Page.named("README.md").rowNames()).containsExactlyInAnyOrderElementsOf(backends);
    }

    /** The framework enforces the table: a plain import resolves only for a package that is promised. */
    @Test
    void packages() throws Exception {
        Map<String, String> needed = new TreeMap<>();
        for (Bundle bundle : container.context().getBundles()) {
            for (Capability export : bundle.adapt(BundleRevision.class).getCapabilities(PACKAGE_NAMESPACE)) {
                String name = (String) export.getAttributes().get(PACKAGE_NAMESPACE);
                if (name.matches("org\\.backplane\\.(?!example).*")) {
                    Object status = export.getAttributes().get("status");
                    assertThat(resolves(name)).as(name).isEqualTo(status == null);
                    needed.put(name.replace("org.backplane.", ""), status == null ? "" : "`status=" + status + "`");
                }
            }
        }

        Map<String, String> documented = new TreeMap<>();
        for (String row : Page.named("docs/architecture.md").find("(?m)(?<=^\\| )`[a-z.]+`.*\\|.*\\|.*(?= \\|$)")) {
            String[] cells = row.split("\\|", -1);
            for (String name : cells[0].split("[`, ]+", -1)) {
                documented.put(name, cells[2].strip());
            }
        }
        documented.remove("");
        assertThat(documented).isNotEmpty().isEqualTo(needed);
    }

    private boolean resolves(String importedPackage) throws Exception {
        Manifest manifest = new Manifest();
        Map.of(
                        "Manifest-Version", "1.0",
                        "Bundle-ManifestVersion", "2",
                        "Bundle-SymbolicName", "importer",
                        "Import-Package", importedPackage)
                .forEach(manifest.getMainAttributes()::putValue);
        ByteArrayOutputStream jar = new ByteArrayOutputStream();
        new JarOutputStream(jar, manifest).close();
        Bundle importer = container.context().installBundle("importer", new ByteArrayInputStream(jar.toByteArray()));
        try {
            return container.context().getBundle(0).adapt(FrameworkWiring.class).resolveBundles(List.of(importer));
        } finally {
            importer.uninstall();
        }
    }

    @Test
    void findings() throws IOException {
        assertThat(Page.named("docs/findings.md").rowNames())
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(Finding.Code.values()).map(Enum::name).toList());
    }

    @Test
    void commandsWithTheirOptionsAndOperands() throws Exception {
        List<String> synopses = new ArrayList<>();
        for (ServiceReference<?> reference : container.references(Command.class, null)) {
            synopses.add(synopsis(((Command) container.context().getService(reference)).usage()));
        }

        assertThat(Page.named("docs/commands.md").rowNames().stream().map(row -> row.replace("\\|", "|")))
                .containsExactlyInAnyOrderElementsOf(synopses);
    }

    private static String synopsis(Usage usage) {
        StringJoiner line = new StringJoiner(" ").add(usage.name());
        usage.options().forEach(option -> line.add("[" + (option.name() + " " + option.value()).strip() + "]"));
        usage.operands().forEach(operand -> line.add(operand.optional() ? "[" + operand.name() + "]" : operand.name()));
        return line.toString();
    }

    @Test
    void settings() throws IOException {
        List<String> keys = container.resolver().settings().stream()
                .map(Setting::key)
                .map(key -> key.replaceFirst("^backplane\\.[\\w-]+\\.(library|enabled)$", "backplane.<backend>.$1"))
                .distinct()
                .toList();

        assertThat(Page.named("docs/settings.md").rowNames()).containsExactlyInAnyOrderElementsOf(keys);
    }
}
