package org.backplane.embedded.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.device.Accelerator;
import org.backplane.embedded.Backplane;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

class BackplaneExtensionTest {
    private static Backplane ofTheClass;

    @AfterAll
    static void itIsClosedAfterItsClass() {
        assertThatThrownBy(() -> ofTheClass.get(Accelerator.class)).isInstanceOf(IllegalStateException.class);
    }

    @Nested
    @ExtendWith(BackplaneExtension.class)
    class OnAClass {
        @BeforeAll
        static void keep(Backplane backplane) {
            ofTheClass = backplane;
        }

        @Test
        void aTestGetsContracts(Accelerator accelerator) {
            assertThat(accelerator.devices()).isNotEmpty();
        }

        @Test
        void allTestsShareOne(Backplane backplane, Accelerator accelerator) {
            assertThat(backplane).isSameAs(ofTheClass);
            assertThat(accelerator).isSameAs(backplane.get(Accelerator.class));
        }
    }

    @Nested
    class InAField {
        @RegisterExtension
        final BackplaneExtension backplane =
                new BackplaneExtension(Backplane.builder().setting("backplane.host.enabled", "false"));

        @Test
        void theBuildersSettingsHold(BackendResolver resolver) {
            assertThat(resolver.awaitBackend("host").state()).isEqualTo(BackendStatus.State.DISABLED);
        }
    }
}
