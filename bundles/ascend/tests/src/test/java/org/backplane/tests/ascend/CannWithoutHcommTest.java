package org.backplane.tests.ascend;

import java.util.Set;

class CannWithoutHcommTest extends OlderRelease {
    CannWithoutHcommTest() {
        super(CannStandIn.Release.WITHOUT_HCOMM, Set.of(), "HCCL 1.14.0 has no usable libhcomm.so");
    }
}
