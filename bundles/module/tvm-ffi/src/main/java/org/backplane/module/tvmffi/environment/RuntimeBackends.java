package org.backplane.module.tvmffi.environment;

import java.util.List;
import java.util.stream.Stream;
import org.backplane.module.tvmffi.ModulesProvider;
import org.backplane.spi.BackendProvider;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/**
 * Declares the backends of the two runtimes. {@link ModulesProvider} depends on this component, so no module loads
 * before the resolver knows of them and a load can wait for their outcome.
 */
@Component(immediate = true, service = RuntimeBackends.class)
public final class RuntimeBackends {
    private final List<ServiceRegistration<BackendProvider>> registrations;

    @Activate
    public RuntimeBackends(BundleContext context) {
        registrations = Stream.of(new RuntimeProvider(), new TvmProvider())
                .map(provider -> context.registerService(BackendProvider.class, provider, null))
                .toList();
    }

    @Deactivate
    void stop() {
        registrations.reversed().forEach(ServiceRegistration::unregister);
    }
}
