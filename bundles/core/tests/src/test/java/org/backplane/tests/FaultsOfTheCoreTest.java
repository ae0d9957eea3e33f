package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.Outcomes.assertFinding;

import org.backplane.api.BackendService;
import org.backplane.api.Finding;
import org.backplane.fixture.Counter;
import org.backplane.fixture.Script;
import org.backplane.spi.Hold;
import org.backplane.testkit.Pause;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.AllServiceListener;
import org.osgi.framework.ServiceEvent;
import org.osgi.service.condition.Condition;

/** Mistakes of providers, listeners and callers that must not mislead an operator or release anything early. */
class FaultsOfTheCoreTest extends InFramework {
    @Test
    void theDoctorKnowsOfACheckThatCouldRunOnlyInTheJvm() throws Exception {
        start("backplane.calc.library", library(1).toString());
        Script.ON_OPEN.put(
                "calc",
                context -> context.check(() -> {
                    throw new IllegalStateException("no licence");
                }));
        install(withLibrary("calc"));

        assertFinding(resolver.diagnose("calc", true).findings(), Finding.Code.CHECK_FAILED, "no licence");
    }

    @ParameterizedTest
    @ValueSource(classes = {BackendService.class, Condition.class})
    void aDisabledBackendIsUnregisteredWhileASlowListenerStillHearsOfIt(Class<?> type) throws Exception {
        start();
        Pause listener = new Pause();
        AllServiceListener slow = event -> {
            if (event.getType() == ServiceEvent.REGISTERED) {
                listener.run();
            }
        };
        container.context().addServiceListener(slow, "(objectClass=" + type.getName() + ")");
        install(inJava("calc"));
        listener.awaitReached();

        try {
            resolver.disable("calc");

            assertThat(container.references(BackendService.class, null)).isEmpty();
            assertThat(container.references(Condition.class, "(osgi.condition.id=backplane.calc)"))
                    .isEmpty();
        } finally {
            listener.release();
        }
    }

    @Test
    void closingAHoldTwiceDoesNotEndAnother() throws Exception {
        start("backplane.calc.library", library(1).toString());
        available(withLibrary("calc"));
        Counter counter = calculator.newCounter("held");
        Hold<Object> first = Hold.on(counter, Object.class);
        Hold<Object> lasting = first.again();
        Hold<Object> second = Hold.on(counter, Object.class);
        counter.close();

        for (int times = 0; times < 2; times++) {
            first.close();
            lasting.close();
        }

        assertThat(Script.CLOSED).isEmpty();
        assertThatThrownBy(first::get).isInstanceOf(IllegalStateException.class).hasMessageContaining("is closed");
        second.close();
        assertThat(Script.CLOSED).containsExactly("held in 1");
    }

    @Test
    void aTimeoutOfZeroIsRefusedAndLibrariesStillLoad() throws Exception {
        start("backplane.calc.library", library(1).toString(), "backplane.probe.timeout", "0s");

        available(withLibrary("calc"));

        assertThat(calculator.libraryId()).isEqualTo(1);
    }
}
