package org.backplane.tests.ascend;

import java.util.Set;

class CannWithNoneTest extends OlderRelease {
    CannWithNoneTest() {
        super(CannStandIn.Release.NONE, Set.of(), "/lib64/libhcomm.so (version 8.5.2)");
    }
}
