/** An HTTP service in plain Java, with Backplane as its one dependency. */
@NullMarked
package org.backplane.example.service;

import org.jspecify.annotations.NullMarked;
