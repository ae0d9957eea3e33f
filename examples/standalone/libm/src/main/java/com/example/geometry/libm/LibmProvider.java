package com.example.geometry.libm;

import com.example.geometry.Geometry;
import org.backplane.api.BackplaneException;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the backend. */
@Component
public final class LibmProvider implements BackendProvider {
    @Override
    public Declaration declare() {
        return Declaration.of("libm", Geometry.class).withLibrary(Library.named("libm.so.6"));
    }

    @Override
    public void open(BackendContext context) {
        Libm libm = context.bind(Libm.class);
        context.provide(Geometry.class, libm::hypot);
        context.check(() -> {
            if (libm.hypot(5, 12) != 13) {
                throw new BackplaneException("hypot(5, 12) is not 13");
            }
        });
    }
}
