package org.backplane.engine.platform;

/**
 * How a child process ended before its time.
 *
 * @param description completes a sentence about the process, such as "was ended by SIGSEGV"
 * @param fromOutside whether something else killed it, as for a lack of memory, which says nothing about its code
 */
public record ProcessExit(String description, boolean fromOutside) {}
