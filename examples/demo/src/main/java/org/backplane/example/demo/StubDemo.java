package org.backplane.example.demo;

import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.nvidia.Nvrtc;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code demo:stub}: calls a contract that has no backend. */
@Component
public final class StubDemo implements Command {
    private final BackendResolver resolver;
    private final Nvrtc nvrtc;

    @Activate
    public StubDemo(@Reference BackendResolver resolver, @Reference Nvrtc nvrtc) {
        this.resolver = resolver;
        this.nvrtc = nvrtc;
    }

    @Override
    public Usage usage() {
        return Usage.of("demo:stub", "Example: what a caller sees when a backend is missing");
    }

    @Override
    public Result run(Arguments arguments) {
        boolean installed = resolver.awaitBackend("nvrtc").state() == BackendStatus.State.AVAILABLE;
        if (installed) {
            resolver.disable("nvrtc");
        }
        try {
            throw new IllegalStateException("another backend answered for NVRTC " + nvrtc.version() + ": disable it");
        } catch (BackendUnavailableException e) {
            String title = installed ? "With nvrtc disabled for a moment" : "With no NVRTC here";
            return new Result(
                    e.findings(),
                    "\n" + title + ", the Nvrtc service is a stub. Calling it throws:\n"
                            + String.valueOf(e.getMessage()).indent(2).stripTrailing());
        } finally {
            if (installed) {
                resolver.enable("nvrtc");
            }
        }
    }
}
