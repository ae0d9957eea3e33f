package org.backplane.device.host;

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;
import org.backplane.api.BackplaneException;

/** The host's memory as the JDK reports it, which is a container's limit inside one. */
final class HostMemory {
    private HostMemory() {}

    static long total() {
        return read("TotalMemorySize");
    }

    static long free() {
        return read("FreeMemorySize");
    }

    /** By name, since not every container exports {@code com.sun.management} to its bundles. */
    private static long read(String attribute) {
        try {
            ObjectName system = new ObjectName(ManagementFactory.OPERATING_SYSTEM_MXBEAN_NAME);
            return (Long) ManagementFactory.getPlatformMBeanServer().getAttribute(system, attribute);
        } catch (JMException e) {
            throw new BackplaneException(
                    "this JVM does not report the host's memory: add the module jdk.management", e);
        }
    }
}
