package org.backplane.example.checksum.java;

import java.util.zip.CRC32;
import org.backplane.example.checksum.Checksum;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.osgi.service.component.annotations.Component;

/** The backend and its provider in one, since it has no state. */
@Component(service = BackendProvider.class)
public final class JavaChecksum implements BackendProvider, Checksum {
    @Override
    public Declaration declare() {
        return Declaration.of("java-checksum", Checksum.class);
    }

    @Override
    public void open(BackendContext context) {
        context.provide(Checksum.class, this);
    }

    @Override
    public long crc32(byte[] data) {
        CRC32 crc = new CRC32();
        crc.update(data);
        return crc.getValue();
    }

    @Override
    public String engine() {
        return "java";
    }
}
