package com.example.memcpy.tests;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.device.Accelerator;
import org.backplane.device.Device;
import org.backplane.testkit.Container;
import org.backplane.testkit.abi.AbiCheck;
import org.backplane.testkit.contract.TransferAgentsSuite;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemcpyTest extends TransferAgentsSuite {
    private static Container container;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        container = new Container(folder, Map.of(), Accelerator.class, TransferAgents.class);
        for (String artifact :
                List.of("backplane-device-api", "backplane-device-host", "backplane-transfer-api", "memcpy-transfer")) {
            container.built(artifact);
        }
    }

    @AfterAll
    static void stop() throws Exception {
        container.close();
    }

    @Override
    protected TransferAgent newAgent(String name) {
        return container.service(TransferAgents.class).newAgent(name);
    }

    @Override
    protected Device device() {
        return container.service(Accelerator.class).device(0);
    }

    @Test
    void theBindingMatchesTheHeader() throws Exception {
        AbiCheck.of("memcpy-transfer", "com.example.memcpy.Libc").headers("string.h").verify();
    }
}
