/** A consumer, which knows the contract and no backend. */
@NullMarked
package org.backplane.example.checksum.consumer;

import org.jspecify.annotations.NullMarked;
