package org.backplane.transfer.nixl;

import java.lang.foreign.MemorySegment;
import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Symbol;

/** The functions of NIXL's C API that the backend uses. Its header is {@code src/bindings/rust/wrapper.h}. */
@Binding
interface NixlBinding {
    // nixl_capi_status_t
    int SUCCESS = 0;
    int IN_PROGRESS = 1;
    int INVALID_PARAMETER = -1;
    int BACKEND_ERROR = -2;
    int NOT_FOUND = -6;

    // nixl_capi_mem_type_t
    int DRAM = 0;
    int VRAM = 1;

    // nixl_capi_xfer_op_t
    int READ = 0;
    int WRITE = 1;

    // nixl_capi_thread_sync_t
    int SYNC_STRICT = 1;

    /** {@code nixl_capi_agent_config_t} */
    @Struct
    record AgentConfig(
            boolean progressThread,
            boolean listenThread,
            int listenPort,
            int threadSync,
            int workers,
            long progressDelayMicros,
            long listenDelayMicros,
            boolean telemetry) {}

    @Symbol("nixl_capi_is_stub")
    boolean isStub();

    @Symbol("nixl_capi_create_configured_agent")
    int createAgent(String name, @ByPointer AgentConfig config, @Out MemorySegment[] agent);

    @Symbol("nixl_capi_destroy_agent")
    int destroyAgent(MemorySegment agent);

    @Symbol("nixl_capi_create_params")
    int createParams(@Out MemorySegment[] params);

    @Symbol("nixl_capi_params_add")
    int addParam(MemorySegment params, String key, String value);

    @Symbol("nixl_capi_destroy_params")
    int destroyParams(MemorySegment params);

    @Symbol("nixl_capi_create_backend")
    int createBackend(MemorySegment agent, String plugin, MemorySegment params, @Out MemorySegment[] backend);

    @Symbol("nixl_capi_destroy_backend")
    int destroyBackend(MemorySegment backend);

    @Symbol("nixl_capi_create_reg_dlist")
    int createRegistrationList(int memoryType, @Out MemorySegment[] list);

    @Symbol("nixl_capi_reg_dlist_add_desc")
    int addRegistration(MemorySegment list, long address, long bytes, long device, MemorySegment meta, long metaBytes);

    @Symbol("nixl_capi_destroy_reg_dlist")
    int destroyRegistrationList(MemorySegment list);

    @Symbol("nixl_capi_register_mem")
    int register(MemorySegment agent, MemorySegment list, MemorySegment options);

    @Symbol("nixl_capi_deregister_mem")
    int deregister(MemorySegment agent, MemorySegment list, MemorySegment options);

    @Symbol("nixl_capi_get_local_md")
    int getMetadata(MemorySegment agent, @Out MemorySegment[] data, @Out long[] bytes);

    @Symbol("nixl_capi_load_remote_md")
    int loadMetadata(MemorySegment agent, byte[] data, long bytes, @Out MemorySegment[] name);

    @Symbol("nixl_capi_invalidate_remote_md")
    int invalidateMetadata(MemorySegment agent, String peer);

    @Symbol("nixl_capi_create_xfer_dlist")
    int createRangeList(int memoryType, @Out MemorySegment[] list);

    @Symbol("nixl_capi_xfer_dlist_add_desc")
    int addRange(MemorySegment list, long address, long bytes, long device);

    @Symbol("nixl_capi_destroy_xfer_dlist")
    int destroyRangeList(MemorySegment list);

    @Symbol("nixl_capi_create_xfer_req")
    int createRequest(
            MemorySegment agent,
            int operation,
            MemorySegment local,
            MemorySegment remote,
            String peer,
            @Out MemorySegment[] request,
            MemorySegment options);

    @Symbol("nixl_capi_post_xfer_req")
    int post(MemorySegment agent, MemorySegment request, MemorySegment options);

    @Symbol("nixl_capi_get_xfer_status")
    int status(MemorySegment agent, MemorySegment request);

    @Symbol("nixl_capi_release_xfer_req")
    int releaseRequest(MemorySegment agent, MemorySegment request);

    @Symbol("nixl_capi_destroy_xfer_req")
    int destroyRequest(MemorySegment request);

    @Symbol("nixl_capi_create_opt_args")
    int createOptions(@Out MemorySegment[] options);

    @Symbol("nixl_capi_opt_args_set_has_notif")
    int setHasNotification(MemorySegment options, boolean has);

    @Symbol("nixl_capi_opt_args_set_notif_msg")
    int setNotification(MemorySegment options, byte[] message, long bytes);

    @Symbol("nixl_capi_destroy_opt_args")
    int destroyOptions(MemorySegment options);

    @Symbol("nixl_capi_gen_notif")
    int send(MemorySegment agent, String peer, byte[] message, long bytes, MemorySegment options);

    @Symbol("nixl_capi_create_notif_map")
    int createInbox(@Out MemorySegment[] inbox);

    @Symbol("nixl_capi_get_notifs")
    int receive(MemorySegment agent, MemorySegment inbox, MemorySegment options);

    @Symbol("nixl_capi_notif_map_size")
    int countSenders(MemorySegment inbox, @Out long[] count);

    @Symbol("nixl_capi_notif_map_get_agent_at")
    int sender(MemorySegment inbox, long index, @Out MemorySegment[] name);

    @Symbol("nixl_capi_notif_map_get_notifs_size")
    int countMessages(MemorySegment inbox, MemorySegment sender, @Out long[] count);

    @Symbol("nixl_capi_notif_map_get_notif")
    int message(MemorySegment inbox, MemorySegment sender, long index, @Out MemorySegment[] data, @Out long[] bytes);

    @Symbol("nixl_capi_destroy_notif_map")
    int destroyInbox(MemorySegment inbox);

    /** The C library's, to find the {@code free} that goes with NIXL's {@code malloc}. */
    MemorySegment dlsym(MemorySegment handle, String name);
}
