package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.backplane.tests.support.Outcomes.assertFinding;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.api.Setting;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Device;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Load;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.metatype.AttributeDefinition;
import org.osgi.service.metatype.MetaTypeService;
import org.osgi.service.metatype.ObjectClassDefinition;

/** Settings from a real Configuration Admin, which here starts after the resolver. */
class ConfigurationTest extends Operated {
    private Configuration configuration;

    @BeforeEach
    void startConfigurationAdmin() throws Exception {
        container.built("org.apache.felix.configadmin");
        configuration = container.service(ConfigurationAdmin.class).getConfiguration(Setting.PID, "?");
    }

    private void configure(Map<String, Object> settings) throws IOException {
        configuration.update(FrameworkUtil.asDictionary(settings));
    }

    @Test
    void aNewPathSwapsLiveAndABadOneLeavesTheOldLibraryServing() throws Exception {
        try (Load load = new Load(1, () -> assertThat(calculator.libraryId()).isIn(1, 2))) {
            configure(Map.of("backplane.calc.library", second.toString()));
            awaitLog("serves as generation 2, from " + second);
            assertThat(calculator.libraryId()).isEqualTo(2);

            configure(Map.of("backplane.calc.library", "/nowhere/libcalculator.so"));
            assertThat(awaitLog("keeps its library")).startsWith("warn: calc").contains("/nowhere", "fix: ");
            load.awaitCalls(100);
            assertThat(calculator.libraryId()).isEqualTo(2);
            assertThat(resolver.awaitBackend("calc").findings())
                    .extracting(Finding::code)
                    .containsExactly(Finding.Code.NOT_FOUND);

            configuration.delete();
            awaitLog("serves as generation 3, from " + first);
            assertThat(resolver.awaitBackend("calc").findings()).isEmpty();
        }
    }

    private void restartResolver() throws Exception {
        container.built("backplane-resolver").stop();
        container.built("backplane-resolver").start();
        resolver = container.resolver();
        calculator = container.service(Calculator.class);
    }

    @Test
    void whatServedThroughARefusedSettingServesAfterARestartToo() throws Exception {
        configure(Map.of("backplane.calc.library", second.toString(), "backplane.spare.enabled", "no"));
        awaitLog("generation 2, from " + second);
        configure(Map.of("backplane.calc.library", "/nowhere", "backplane.spare.enabled", "nein"));
        awaitLog("keeps its library");

        restartResolver();

        assertThat(awaitLog("keeps its library")).contains("/nowhere does not exist");
        assertThat(calculator.libraryId()).isEqualTo(2);
        assertFinding(resolver.awaitBackend("calc").findings(), Finding.Code.NOT_FOUND, "/nowhere");
        assertThat(resolver.awaitBackend("spare").state()).isEqualTo(BackendStatus.State.DISABLED);
    }

    @Test
    void aNamedLibraryThatIsAbsentFromTheStartIsLogged() throws Exception {
        configure(Map.of("backplane.other.library", "/opt/lib46", "backplane.probe.timeout", "0s"));
        assertThat(awaitLog("backplane.probe.timeout is ignored")).contains("longer than 0");
        Script.DECLARATIONS.put("other", Declaration.of("other").withLibrary(Library.named("libother.so")));

        container.start(
                new BundleBuilder("other").containing(FixtureProvider.class).build());

        assertThat(awaitLog("other cannot load")).startsWith("warn").contains("/opt/lib46");
    }

    @Test
    void anEditOfThePreferenceDoesNotPinAStatefulContractToALesserBackend() throws Exception {
        install(Declaration.of("host", Device.class));
        install(Declaration.of("gpu", Device.class).withRanking(10));
        Device device = container.service(Device.class);
        assertThat(device.backend()).isEqualTo("gpu");
        Bundle gpu = Stream.of(container.context().getBundles())
                .filter(bundle -> "gpu".equals(bundle.getSymbolicName()))
                .findFirst()
                .orElseThrow();
        gpu.stop();

        configure(Map.of("backplane.prefer", "gpu, host, spare"));
        awaitLog("has moved from calc to spare");
        gpu.start();
        assertThat(device.backend()).isEqualTo("gpu");

        configure(Map.of("backplane.prefer", "host"));
        awaitLog("has moved from gpu to host");
        configure(Map.of());
        awaitLog("has moved from host to gpu");
        assertThat(device.backend()).isEqualTo("gpu");
    }

    @Test
    void theLaterOfACommandAndAnEditWins() throws Exception {
        resolver.swap("calc", second);
        configure(Map.of("backplane.calc.library", first.getParent().toString()));
        awaitLog("generation 3, from " + first);

        configure(Map.of("backplane.calc.enabled", false));
        awaitLog("has moved from calc to spare");
        assertThat(resolver.awaitBackend("calc").state()).isEqualTo(BackendStatus.State.DISABLED);

        resolver.enable("calc");
        awaitLog("has moved from spare to calc");
        configure(Map.of("backplane.calc.enabled", false, "backplane.prefer", new String[] {"spare", "calc"}));
        awaitLog("has moved from calc to spare");
        assertThat(resolver.awaitBackend("calc").state()).isEqualTo(BackendStatus.State.AVAILABLE);
        assertThat(calculator.backend()).isEqualTo("spare");
    }

    @Test
    void anUnknownKeyGetsTheNearestAndABackendsOwnKeyReachesIt() throws Exception {
        BlockingQueue<Optional<String>> colours = new LinkedBlockingQueue<>();
        Script.ON_OPEN.put("spare", context -> colours.add(context.setting("colour")));
        resolver.reload("spare");
        assertThat(colours.take()).isEmpty();

        configure(Map.of(
                "backplane.calc.libary", second.toString(),
                "backplane.calc.precision", 3,
                "backplane.spare.colour", "red",
                "backplane.swap.drain", "soon",
                "swap.grace", "1s"));

        assertThat(colours.take()).hasValue("red");
        assertThat(List.of(awaitLog("warn: "), awaitLog("warn: "), awaitLog("warn: ")))
                .satisfiesExactly(
                        line -> assertThat(line).contains("backplane.swap.drain is ignored: 'soon'"),
                        line -> assertThat(line).contains("calc.libary").endsWith("nearest is backplane.calc.library"),
                        line -> assertThat(line).contains(" swap.grace").endsWith("nearest is backplane.swap.grace"));
        assertThat(resolver.awaitBackend("calc").generations()).hasSize(1);
    }

    @Test
    void settingsPastedFromAWebPageWorkAndAMistypedPreferenceIsReported() throws Exception {
        configure(Map.of("backplane.calc.library\u00a0", "\u00a0“" + second + "”\u00a0"));
        awaitLog("generation 2, from " + second);

        configure(Map.of("backplane.prefer", "clac"));
        assertThat(awaitLog("'clac'")).startsWith("warn: backplane.prefer").endsWith("did you mean calc?");
    }

    @Test
    void metatypeDescribesTheKeysOfTheCoreAndOfEachBackend() throws Exception {
        container.built("org.osgi.service.log");
        container.built("org.apache.felix.metatype");
        Bundle bundle = container.built("backplane-metatype");

        AttributeDefinition[] attributes = container
                .service(MetaTypeService.class)
                .getMetaTypeInformation(bundle)
                .getObjectClassDefinition(Setting.PID, null)
                .getAttributeDefinitions(ObjectClassDefinition.ALL);

        assertThat(attributes)
                .extracting(AttributeDefinition::getID, AttributeDefinition::getDefaultValue)
                .contains(
                        tuple("backplane.swap.grace", new String[] {"2s"}),
                        tuple("backplane.calc.library", null),
                        tuple("backplane.calc.precision", null),
                        tuple("backplane.spare.enabled", new String[] {"true"}))
                .doesNotContain(tuple("backplane.spare.library", null));
    }
}
