<?xml version="1.0" encoding="UTF-8"?>
<!-- Installing the KAR installs the feature "backplane". The others are there to be chosen instead. -->
<features name="backplane-${project.version}" xmlns="http://karaf.apache.org/xmlns/features/v1.6.0">

  <feature name="backplane" version="${project.version}" description="Every backend" install="auto">
    <feature>backplane-host</feature>
    <feature>backplane-cuda</feature>
    <feature>backplane-cudart</feature>
    <feature>backplane-nvrtc</feature>
    <feature>backplane-kernels</feature>
    <feature>backplane-cudnn</feature>
    <feature>backplane-nccl</feature>
    <feature>backplane-ascend</feature>
    <feature>backplane-hccl</feature>
    <feature>backplane-host-collective</feature>
    <feature>backplane-local-transfer</feature>
    <feature>backplane-nixl</feature>
    <feature>backplane-mooncake</feature>
    <feature>backplane-tvm-ffi</feature>
  </feature>

  <feature name="backplane-core" version="${project.version}" description="The resolver and the backend: commands" install="manual">
    <!-- Stock Karaf has neither Declarative Services nor the Condition API. These are installed only if it still lacks them. -->
    <bundle dependency="true" start-level="30">mvn:org.osgi/org.osgi.util.function/1.2.0</bundle>
    <bundle dependency="true" start-level="30">mvn:org.osgi/org.osgi.util.promise/1.3.0</bundle>
    <bundle dependency="true" start-level="30">mvn:org.osgi/org.osgi.service.component/1.5.1</bundle>
    <bundle dependency="true" start-level="30">mvn:org.osgi/org.osgi.service.condition/1.0.0</bundle>
    <bundle dependency="true" start-level="30">mvn:org.apache.felix/org.apache.felix.scr/${felix.scr.version}</bundle>
    <bundle>mvn:org.backplane/backplane-api/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-loader/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-resolver/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-monitor/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-metatype/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-shell-karaf/${project.version}</bundle>
    <!-- A contract's bundle is installed when a backend or an application imports it. -->
    <bundle dependency="true">mvn:org.backplane/backplane-device-api/${project.version}</bundle>
    <bundle dependency="true">mvn:org.backplane/backplane-collective-api/${project.version}</bundle>
    <bundle dependency="true">mvn:org.backplane/backplane-nvidia-api/${project.version}</bundle>
    <bundle dependency="true">mvn:org.backplane/backplane-ascend-api/${project.version}</bundle>
    <bundle dependency="true">mvn:org.backplane/backplane-transfer-api/${project.version}</bundle>
    <bundle dependency="true">mvn:org.backplane/backplane-module-api/${project.version}</bundle>
  </feature>

  <feature name="backplane-host" version="${project.version}" description="Accelerator on the CPU" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-device-host/${project.version}</bundle>
  </feature>

  <feature name="backplane-cuda" version="${project.version}" description="The CUDA driver" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-nvidia-cuda/${project.version}</bundle>
  </feature>

  <feature name="backplane-cudart" version="${project.version}" description="The CUDA runtime" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-nvidia-cudart/${project.version}</bundle>
  </feature>

  <feature name="backplane-nvrtc" version="${project.version}" description="The CUDA run-time compiler, and rtc:compile" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-nvidia-nvrtc/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-nvidia-shell/${project.version}</bundle>
  </feature>

  <feature name="backplane-kernels" version="${project.version}" description="The run-time kernel manager" install="manual">
    <feature>backplane-cuda</feature>
    <feature>backplane-nvrtc</feature>
    <bundle>mvn:org.backplane/backplane-nvidia-kernels/${project.version}</bundle>
  </feature>

  <feature name="backplane-cudnn" version="${project.version}" description="cuDNN" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-nvidia-cudnn/${project.version}</bundle>
  </feature>

  <feature name="backplane-nccl" version="${project.version}" description="Collectives over NCCL" install="manual">
    <feature>backplane-cuda</feature>
    <bundle>mvn:org.backplane/backplane-nvidia-nccl/${project.version}</bundle>
  </feature>

  <feature name="backplane-ascend" version="${project.version}" description="Accelerator on AscendCL" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-ascend-runtime/${project.version}</bundle>
  </feature>

  <feature name="backplane-hccl" version="${project.version}" description="Collectives over HCCL" install="manual">
    <feature>backplane-ascend</feature>
    <bundle>mvn:org.backplane/backplane-ascend-hccl/${project.version}</bundle>
  </feature>

  <feature name="backplane-host-collective" version="${project.version}" description="Collectives among the threads of one JVM" install="manual">
    <feature>backplane-host</feature>
    <bundle>mvn:org.backplane/backplane-collective-host/${project.version}</bundle>
  </feature>

  <feature name="backplane-local-transfer" version="${project.version}" description="Transfers within one JVM" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-transfer-local/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-transfer-shell/${project.version}</bundle>
  </feature>

  <feature name="backplane-nixl" version="${project.version}" description="Transfers over NIXL" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-transfer-nixl/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-transfer-shell/${project.version}</bundle>
  </feature>

  <feature name="backplane-mooncake" version="${project.version}" description="Transfers over Mooncake" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-transfer-mooncake/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-transfer-shell/${project.version}</bundle>
  </feature>

  <feature name="backplane-tvm-ffi" version="${project.version}" description="Kernel modules, their commands, and kernel libraries in the deploy folder" install="manual">
    <feature>backplane-core</feature>
    <bundle>mvn:org.backplane/backplane-module-tvm-ffi/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-module-shell/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-module-deploy/${project.version}</bundle>
  </feature>

  <feature name="backplane-examples" version="${project.version}" description="The checksum example and the demo: commands" install="manual">
    <feature>backplane-nvrtc</feature>
    <bundle>mvn:org.backplane/backplane-example-checksum-api/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-example-checksum-zlib/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-example-checksum-java/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-example-checksum-consumer/${project.version}</bundle>
    <bundle>mvn:org.backplane/backplane-example-demo/${project.version}</bundle>
  </feature>
</features>
