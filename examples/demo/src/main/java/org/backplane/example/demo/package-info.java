/** What {@code ./backplane demo} runs after it has listed the backends. */
@NullMarked
package org.backplane.example.demo;

import org.jspecify.annotations.NullMarked;
