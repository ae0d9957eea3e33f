package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.backplane.api.Finding;
import org.backplane.api.Setting;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Refusals;
import org.backplane.testkit.Container;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** Health and statistics, as commands and over JMX. */
class MonitorBundleTest extends Operated {
    private final MBeanServer jmx = ManagementFactory.getPlatformMBeanServer();
    private Configuration configuration;

    @BeforeEach
    void startTheMonitor() throws Exception {
        container.built("org.apache.felix.configadmin");
        configuration = container.service(ConfigurationAdmin.class).getConfiguration(Setting.PID, "?");
        container.built("backplane-monitor");
    }

    /** Runs a command with these flags. */
    private Result run(String name, String... flags) throws Exception {
        for (ServiceReference<?> reference : container.references(Command.class, null)) {
            Command command = (Command) container.context().getService(reference);
            if (command.usage().name().equals(name)) {
                return command.run(flag -> Stream.of(flags).filter(flag::equals).toList());
            }
        }
        throw new AssertionError("there is no " + name);
    }

    private JsonNode stats(String... flags) throws Exception {
        return new ObjectMapper().valueToTree(run("backend:stats", flags).data());
    }

    private Object attribute(String bean, String name) throws Exception {
        return jmx.getAttribute(new ObjectName("org.backplane:" + bean), name);
    }

    /** Configuration Admin tells nobody when a component has taken a change. */
    private void configure(Map<String, Object> settings, Callable<Boolean> taken) throws Exception {
        configuration.update(FrameworkUtil.asDictionary(settings));
        while (!taken.call()) {
            Thread.sleep(10);
        }
    }

    private boolean statisticsAreRegistered() throws Exception {
        return !container.references(CallStatistics.class, null).isEmpty();
    }

    @Test
    void itIsHealthyWhileAllThatIsRequiredServes() throws Exception {
        assertThat(run("backend:health").text()).isEqualTo("healthy");

        configure(
                Map.of("\uFEFFBackplane.Require", " \"CALC,  spaer module: Ranker\"\r"),
                () -> run("backend:health").failure().isPresent());
        resolver.disable("calc");

        assertThat(run("backend:health").text())
                .containsSubsequence(
                        "not healthy",
                        "calc is required, and is disabled\n  fix: run backend:enable calc",
                        "spaer is required, and there is no such backend; did you mean spare?",
                        "module:Ranker is required, and no module of that name serves");
        assertThat(attribute("type=Health", "Up")).isEqualTo(0);
        assertThat(attribute("type=Health", "ProblemCount")).isEqualTo(3);
        assertThat(attribute("type=Backend,name=calc", "State")).isEqualTo("DISABLED");

        resolver.enable("calc");
        configure(
                Map.of("backplane.require", new String[] {"calc", "spare"}),
                () -> run("backend:health").failure().isEmpty());

        assertThat(attribute("type=Health", "Healthy")).isEqualTo(true);
        assertThat(attribute("type=Backend,name=calc", "Generation")).isEqualTo(2L);
        assertThat(attribute("type=Backend,name=calc", "Path")).isEqualTo(first.toString());
    }

    @Test
    void whatIsRefusedIsAProblemAndLeavesItHealthy() throws Exception {
        Refusals deployer = () -> List.of(new Finding(Finding.Code.TRUNCATED, "k.so is cut short", "copy it again"));
        ServiceRegistration<Refusals> registration =
                container.context().registerService(Refusals.class, deployer, null);
        configure(
                Map.of("backplane.require", "calc", "backplane.calc.library", "/nowhere"),
                () -> run("backend:health").text().contains("/nowhere"));

        Result health = run("backend:health");

        assertThat(health.failure()).isEmpty();
        assertThat(new ObjectMapper().<JsonNode>valueToTree(health.data()).findValuesAsText("message"))
                .containsExactly(
                        "calc serves on, and has refused a change: /nowhere does not exist", "k.so is cut short");
        registration.unregister();
        assertThat(run("backend:health").text()).doesNotContain("k.so");
    }

    @Test
    void percentilesAreWithinOnePercentAndOutlastSwitchingOff() throws Exception {
        assertThat(statisticsAreRegistered()).isFalse();
        assertThat(stats("--on")).isEmpty();
        CallStatistics statistics = container.service(CallStatistics.class);
        statistics.recorder("calc", "Calculator.neverCalled");
        CallStatistics.Recorder recorder = statistics.recorder("module:a,b=*", "run");
        for (int micros = 1; micros <= 1000; micros++) {
            recorder.record(micros == 1000 ? Long.MAX_VALUE / 2 : micros * 1000L, micros % 100 == 0);
        }

        JsonNode rows = stats("--off");

        assertThat(statisticsAreRegistered()).isFalse();
        assertThat(rows).hasSize(1);
        assertThat(rows.get(0).toString())
                .startsWith("{\"target\":\"module:a,b=*\",\"method\":\"run\",\"calls\":1000,\"failures\":10,");
        assertThat(rows.get(0).get("p50Nanos").asLong()).isBetween(500_000L, 505_000L);
        assertThat(rows.get(0).get("p99Nanos").asLong()).isBetween(990_000L, 999_900L);
        String bean = "type=Calls,target=" + ObjectName.quote("module:a,b=*") + ",method=run";
        assertThat(attribute(bean, "Failures")).isEqualTo(10L);

        assertThat(stats("--reset")).isEmpty();
        assertThat(attribute(bean, "Calls")).isEqualTo(0L);
        assertThatThrownBy(() -> stats("--on", "--off")).hasMessageContaining("not both");
    }

    @Test
    void theSettingAndJmxSwitchStatisticsToo() throws Exception {
        configure(Map.of("backplane.stats", "On"), this::statisticsAreRegistered);

        jmx.setAttribute(new ObjectName("org.backplane:type=Statistics"), new Attribute("Enabled", false));

        assertThat(statisticsAreRegistered()).isFalse();
    }

    @Test
    void aSecondFrameworkHasMBeansOfItsOwnAndNoneOutlastsItsBundle() throws Exception {
        try (Container second = new Container(folder.resolve("second"), Map.of("backplane.require", "calc"))) {
            second.built("backplane-monitor");

            assertThat(attribute("type=Health,instance=2", "Healthy")).isEqualTo(false);
            assertThat(attribute("type=Health", "Healthy")).isEqualTo(true);
        }
        container.built("backplane-monitor").stop();

        assertThat(jmx.queryNames(new ObjectName("org.backplane:*"), null)).isEmpty();
    }
}
