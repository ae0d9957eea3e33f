package org.backplane.module.tvmffi.stream;

import static java.util.Objects.requireNonNull;

import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.HostTasks;
import org.backplane.device.spi.Submission;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.FunctionLink;
import org.jspecify.annotations.Nullable;

/** Calls in the order of a stream, with its buffers as tensors. The first such call loads this class. */
public final class StreamCalls {
    private static final String HOST = "host";

    private StreamCalls() {}

    /**
     * Runs or queues a call.
     *
     * @param stream a {@link Stream}, which callers that must work without the device family cannot name
     * @param wanted whether to return the result, or to drop it
     */
    public static @Nullable Object run(
            FunctionLink link, Object stream, @Nullable Object @Nullable [] given, boolean wanted) {
        Stream ordered = (Stream) requireNonNull(stream, "stream");
        @Nullable Object[] arguments = DynamicCalls.argumentsOf(given);
        Device device = ordered.device();
        boolean onHost = device.backend().equals(HOST);
        if (onHost && wanted) {
            ordered.synchronize();
        }
        try (Submission work = Submission.on(ordered, device)) {
            return DynamicCalls.whileEntered(link, 0, (target, _) -> {
                StreamArguments prepared = new StreamArguments(work, arguments, onHost && !wanted);
                if (onHost && !wanted) {
                    enqueue(link, target, work, prepared);
                    return null;
                }
                if (!onHost) {
                    return new DeviceCall(target, work, prepared).run(wanted);
                }
                try (prepared) {
                    return prepared.call(target, true);
                }
            });
        }
    }

    private static void enqueue(FunctionLink link, CallTarget target, Submission work, StreamArguments arguments) {
        try {
            arguments.keep(link.hold(target)::close);
            target.owner()
                    .engine()
                    .environment
                    .withService(
                            HostTasks.class,
                            tasks -> tasks.enqueue(work, () -> {
                                try (arguments) {
                                    arguments.call(target, false);
                                }
                            }));
        } catch (RuntimeException | Error e) {
            arguments.close();
            throw e;
        }
    }
}
