/** Relax executables, behind a pool of virtual machines. */
@NullMarked
package org.backplane.module.tvmffi.model;

import org.jspecify.annotations.NullMarked;
