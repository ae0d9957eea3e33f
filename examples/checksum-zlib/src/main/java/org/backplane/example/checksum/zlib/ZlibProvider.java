package org.backplane.example.checksum.zlib;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.backplane.api.BackplaneException;
import org.backplane.example.checksum.Checksum;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.osgi.service.component.annotations.Component;

/** Declares the backend. */
@Component
public final class ZlibProvider implements BackendProvider {
    @Override
    public Declaration declare() {
        return Declaration.of("zlib", Checksum.class)
                .withRanking(100)
                .withLibrary(Library.named("libz.so.1", "zlib1.dll").withLifetime(Library.Lifetime.UNLOADABLE));
    }

    @Override
    public void open(BackendContext context) {
        Checksum checksum = new ZlibChecksum(context.bind(Zlib.class));
        context.provide(Checksum.class, checksum);
        context.check(() -> {
            if (checksum.crc32("123456789".getBytes(UTF_8)) != 0xCBF43926L) {
                throw new BackplaneException("crc32 gives a wrong result for the standard test string");
            }
        });
    }
}
