package org.backplane.ascend.hccl;

import org.backplane.ascend.Hccl;
import org.backplane.ascend.HcclFunction;
import org.backplane.ascend.HcclResources;
import org.backplane.collective.Communicator;
import org.backplane.collective.spi.CheckedCommunicator;
import org.backplane.spi.Hold;

/** The {@link Hccl} of one generation. A communicator keeps to the generation that made it. */
record CheckedHccl(Hcomm hcomm) implements Hccl {
    @Override
    public boolean supports(HcclFunction function) {
        return hcomm.supports(function.symbol());
    }

    @Override
    public HcclResources resources(Communicator communicator) {
        try (Hold<CheckedCommunicator> hold = Hold.on(communicator, CheckedCommunicator.class)) {
            CheckedCommunicator checked = hold.get();
            if (!(checked.driver() instanceof HcclRank rank)) {
                throw new IllegalArgumentException("only hccl has these resources, and this is a " + communicator
                        + ": join one on a device of " + HcclCollectives.ACCELERATOR);
            }
            return checked.children().own(HcclResources.class, _ -> new CheckedResources(checked, rank));
        }
    }
}
