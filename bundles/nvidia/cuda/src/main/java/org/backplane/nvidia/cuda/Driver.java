package org.backplane.nvidia.cuda;

import org.backplane.spi.CallThreads;

/** One generation's bindings to the driver, and its threads for calls that block. */
record Driver(
        Statuses statuses,
        DeviceBinding devices,
        MemoryBinding memory,
        ModuleBinding modules,
        GraphBinding graphs,
        CallThreads threads) {}
