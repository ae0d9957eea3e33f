package org.backplane.tests.ascend;

import java.util.Set;

class CannWithoutHcommTest extends OlderRelease {
    CannWithoutHcommTest() {
        super(CannStandIn.Release.WITHOUT_HCOMM, Set.of(), "HCCL 8.1.RC1 has no usable libhcomm.so");
    }
}
