package org.backplane.ascend;

/** The part of the host or the chip that runs a communication operator. */
public enum CommEngine {
    /** The host's processor. */
    CPU,
    /** The host's processor, through the device's task scheduler. */
    CPU_TS,
    /** The device's control cores. */
    AICPU,
    /** The device's control cores, through its task scheduler. */
    AICPU_TS,
    /** The device's vector cores. */
    AIV,
    /** The device's collective communication unit. */
    CCU
}
