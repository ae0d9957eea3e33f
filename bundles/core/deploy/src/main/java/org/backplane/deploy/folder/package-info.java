/** Keeps what is installed in step with the files in a folder. Each deployer's bundle carries a copy. */
@NullMarked
package org.backplane.deploy.folder;

import org.jspecify.annotations.NullMarked;
