package org.backplane.transfer.spi;

import org.backplane.api.LiveObject;

/** The live object behind a {@link Link}. Its name appears in the core's messages. */
@LiveObject
interface PeerConnection extends AutoCloseable {
    @Override
    void close();
}
