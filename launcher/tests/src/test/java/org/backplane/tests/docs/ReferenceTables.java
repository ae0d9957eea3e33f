package org.backplane.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.api.Setting;
import org.backplane.command.Command;
import org.backplane.command.Usage;
import org.backplane.testkit.Container;
import org.junit.jupiter.api.Test;
import org.osgi.framework.ServiceReference;

/** The tables of backends, commands, settings and findings have all that the product has, and no more. */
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
