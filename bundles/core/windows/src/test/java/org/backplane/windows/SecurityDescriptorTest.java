package org.backplane.windows;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecurityDescriptorTest {
    private static final String USER = "S-1-5-21-1-2-3-1001";

    @Test
    void aNewFolderIsPrivateToItsUserAlone() {
        assertThat(SecurityDescriptor.privateTo(USER).isPrivateTo(USER)).isTrue();
        assertThat(SecurityDescriptor.privateTo(USER).isPrivateTo(USER + "0")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "O:MED:AI(A;OICIID;FA;;;SY)(A;OICIID;FA;;;BA)(A;OICIID;FA;;;ME), true",
        "O:BAD:PAI(A;OICIIO;GA;;;CO)(A;;FA;;;ME)(A;OICI;0x1200a9;;;BU)(A;;GXGR;;;WD)(D;;FA;;;BG), true",
        "O:MED:AI(A;;FA;;;ME)(A;ID;0x1301bf;;;AU), false",
        "O:MED:(A;;FA;;;ME)(A;OICIIO;SDGXGWGR;;;AU), false",
        "O:MED:(A;;FA;;;ME)(A;CI;LC;;;BU), false",
        "O:S-1-5-21-1-2-3-1002D:(A;;FA;;;ME), false",
        "O:MED:NO_ACCESS_CONTROL, false",
        "O:ME, false",
    })
    void othersMayOnlyRead(String text, boolean isPrivate) {
        assertThat(new SecurityDescriptor(text.replace("ME", USER)).isPrivateTo(USER))
                .isEqualTo(isPrivate);
    }
}
