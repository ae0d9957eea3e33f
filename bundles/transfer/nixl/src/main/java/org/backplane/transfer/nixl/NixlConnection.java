package org.backplane.transfer.nixl;

import static java.lang.foreign.MemorySegment.NULL;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.spi.Engine;
import org.backplane.transfer.spi.Engine.Direction;
import org.backplane.transfer.spi.Engine.Operation;
import org.backplane.transfer.spi.Engine.Span;
import org.jspecify.annotations.Nullable;

/**
 * One peer of a NIXL agent.
 *
 * @param alias the name under which NIXL knows it. Each connection has its own, since NIXL refuses a name for good once
 *     it was given the metadata of a dead peer under it. The name never leaves this process.
 */
record NixlConnection(NixlBinding nixl, MemorySegment agent, String peer, String alias) implements Engine.Connection {
    private static final String GONE = "the peer has probably ended: load its new descriptor once it runs again";

    @Override
    public void refresh(byte[] metadata) {
        String described = NixlMetadata.read(metadata).name();
        if (!described.equals(peer)) {
            throw new IllegalArgumentException(
                    "the descriptor of '%s' has the metadata of '%s': get it again".formatted(peer, described));
        }
        MemorySegment[] name = new MemorySegment[1];
        byte[] renamed = NixlMetadata.renamed(metadata, alias);
        int status = nixl.loadMetadata(agent, renamed, renamed.length, name);
        if (status != NixlBinding.SUCCESS) {
            throw Calls.failure(
                    "load_remote_md",
                    status,
                    "check that the peer runs, and that both agents name a network interface that joins them");
        }
        Calls.free(nixl, name[0]);
    }

    @Override
    public Operation start(Direction direction, List<Span> spans, byte @Nullable [] notification) {
        MemorySegment request = request(direction, spans, notification);
        if (isDone(request, "post_xfer_req", nixl.post(agent, request, NULL))) {
            return Operation.DONE;
        }
        return () -> isDone(request, "get_xfer_status", nixl.status(agent, request));
    }

    /** Releases a request only when it has ended: releasing does not cancel, and the bytes would still arrive. */
    private boolean isDone(MemorySegment request, String function, int status) {
        if (status == NixlBinding.IN_PROGRESS) {
            return false;
        }
        nixl.releaseRequest(agent, request);
        nixl.destroyRequest(request);
        if (status != NixlBinding.SUCCESS) {
            throw Calls.failure(function, status, GONE);
        }
        return true;
    }

    private MemorySegment request(Direction direction, List<Span> spans, byte @Nullable [] notification) {
        MemorySegment local = NULL;
        MemorySegment remote = NULL;
        MemorySegment options = NULL;
        try {
            local = rangeList(spans.getFirst().local().kind());
            remote = rangeList(spans.getFirst().remote().kind());
            for (Span span : spans) {
                addRange(local, span.localAddress(), span.bytes(), span.local().deviceIndex());
                addRange(
                        remote,
                        span.remoteAddress(),
                        span.bytes(),
                        span.remote().device());
            }
            if (notification != null) {
                options = Calls.create("create_opt_args", nixl::createOptions);
                Calls.check("opt_args_set_has_notif", nixl.setHasNotification(options, true));
                Calls.check("opt_args_set_notif_msg", nixl.setNotification(options, notification, notification.length));
            }
            int operation = direction == Direction.READ ? NixlBinding.READ : NixlBinding.WRITE;
            MemorySegment[] request = new MemorySegment[1];
            int status = nixl.createRequest(agent, operation, local, remote, alias, request, options);
            if (status != NixlBinding.SUCCESS) {
                // The ranges were checked, so NIXL has dropped the peer after losing its connection.
                throw Calls.failure("create_xfer_req", status, GONE);
            }
            return request[0];
        } finally {
            // Each of these refuses NULL, and does nothing then.
            nixl.destroyOptions(options);
            nixl.destroyRangeList(remote);
            nixl.destroyRangeList(local);
        }
    }

    private MemorySegment rangeList(MemoryKind kind) {
        return Calls.create("create_xfer_dlist", made -> nixl.createRangeList(Calls.memoryType(kind), made));
    }

    private void addRange(MemorySegment list, long address, long bytes, int device) {
        Calls.check("xfer_dlist_add_desc", nixl.addRange(list, address, bytes, device));
    }

    @Override
    public void send(byte[] message) {
        int status = nixl.send(agent, alias, message, message.length, NULL);
        if (status != NixlBinding.SUCCESS) {
            throw Calls.failure("gen_notif", status, GONE);
        }
    }

    @Override
    public void close() {
        // This fails only where NIXL has dropped the peer by itself.
        nixl.invalidateMetadata(agent, alias);
    }
}
