package org.backplane.tests.ascend;

import java.util.Set;
import org.backplane.ascend.HcclFunction;

class CannWithSomeTest extends OlderRelease {
    CannWithSomeTest() {
        super(
                CannStandIn.Release.SOME,
                Set.of(
                        HcclFunction.TASK_REGISTER,
                        HcclFunction.TASK_UNREGISTER,
                        HcclFunction.DEV_MEM_ACQUIRE,
                        HcclFunction.THREAD_EXPORT_TO_COMM_ENGINE,
                        HcclFunction.COMM_MEM_REG),
                "/lib64/libhcomm.so (version 9.0.2)");
    }
}
