package org.backplane.tests.ascend;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.backplane.testkit.abi.AbiCheck;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The bindings against CANN's own headers, which the {@code torch-npu} wheel carries. It lacks those of hcomm. */
class CannAbiTest {
    private static Path headers() throws IOException {
        Needs.cCompiler();
        return Needs.wheel("torch-npu").resolve("torch_npu/include");
    }

    private static AbiCheck hccl(List<Path> folders) {
        return AbiCheck.of("backplane-ascend-hccl", "org.backplane.ascend.hccl.HcclBinding")
                .asCpp()
                .headers("third_party/hccl/inc/hccl/hccl.h")
                .includeFolders(folders);
    }

    @Test
    void theRuntimesBindingMatchesItsHeader() throws Exception {
        AbiCheck.of("backplane-ascend-runtime", "org.backplane.ascend.runtime.AclBinding")
                .asCpp()
                .headers("acl/acl.h")
                .includeFolders(List.of(headers()))
                .verify();
    }

    @Test
    void hcclsBindingMatchesItsHeader() throws Exception {
        hccl(List.of(headers())).verify();
    }

    @Test
    void aHeaderThatDiffersIsFound(@TempDir Path folder) throws Exception {
        Path changed = Files.createDirectories(folder.resolve("third_party/hccl/inc/hccl"));
        Path real = headers().resolve(folder.relativize(changed));
        Files.writeString(
                changed.resolve("hccl.h"),
                Files.readString(real.resolve("hccl.h"))
                        .replace("uint32_t itemNum,", "uint64_t itemNum,")
                        .replace("(HcclRootInfo *rootInfo)", "(const HcclRootInfo *rootInfo)")
                        .replace("HcclBarrier(", "HcclFence("));
        Files.writeString(
                changed.resolve("hccl_types.h"),
                Files.readString(real.resolve("hccl_types.h"))
                        .replace("HCCL_E_AGAIN = 20", "HCCL_E_AGAIN = 30")
                        .replace("uint32_t remoteRank;", "uint16_t remoteRank;"));

        assertThat(hccl(List.of(folder, headers())).differences())
                .containsExactlyInAnyOrder(
                        "HcclBarrier is not declared",
                        "HcclBatchSendRecv parameter 2 is long unsigned int, and not int",
                        "HcclGetRootInfo parameter 1 is const HcclRootInfoDef*, and not an output",
                        "HcclSendRecvItem.remoteRank is not int",
                        "HCCL_E_AGAIN is not 20");
    }
}
