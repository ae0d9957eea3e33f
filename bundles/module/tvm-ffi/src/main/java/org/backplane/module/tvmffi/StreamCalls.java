package org.backplane.module.tvmffi;

import static java.util.Objects.requireNonNull;

import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.device.spi.HostTasks;
import org.backplane.device.spi.Submission;
import org.jspecify.annotations.Nullable;

/** Calls in the order of a stream, with its buffers as tensors. The first such call loads this class. */
final class StreamCalls {
    private static final String HOST = "host";

    private StreamCalls() {}

    /**
     * Runs or queues a call.
     *
     * @param stream a {@link Stream}, which callers that must work without the device family cannot name
     * @param wanted whether to return the result, or to drop it
     */
    static @Nullable Object run(Site site, Object stream, @Nullable Object @Nullable [] given, boolean wanted) {
        Stream ordered = (Stream) requireNonNull(stream, "stream");
        @Nullable Object[] arguments = given == null ? DynamicCalls.ONE_NONE : given;
        Device device = ordered.device();
        boolean host = device.backend().equals(HOST);
        if (host && wanted) {
            ordered.synchronize();
        }
        try (Submission work = Submission.on(ordered, device)) {
            return DynamicCalls.whileEntered(site, 0, (target, _) -> {
                StreamArguments prepared = new StreamArguments(work, arguments, host && !wanted);
                if (host && !wanted) {
                    enqueue(site, target, work, prepared);
                    return null;
                }
                if (!host) {
                    return new DeviceCall(target, work, prepared).run(wanted);
                }
                try (prepared) {
                    return prepared.call(target, true);
                }
            });
        }
    }

    private static void enqueue(Site site, Target target, Submission work, StreamArguments arguments) {
        try {
            arguments.keep(site.hold(target)::close);
            target.home()
                    .engine()
                    .host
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
