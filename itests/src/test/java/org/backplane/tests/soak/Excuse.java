package org.backplane.tests.soak;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.transfer.TransferException;

/**
 * Allows a failure of one form, if a disturbance of one kind overlapped the attempt.
 *
 * @param backends of which that disturbance must concern one; empty for the kinds that concern the whole process
 */
record Excuse(Disturbance kind, Set<String> backends, Predicate<Throwable> form) {
    /** A stateful contract was answered by another backend than the one that it was used on. */
    static final class Moved extends AssertionError {
        private static final long serialVersionUID = 1;

        private Moved(String message) {
            super(message);
        }

        static void unless(String home, String answered) {
            if (!home.equals(answered)) {
                throw new Moved("a stateful contract has moved from " + home + " to " + answered);
            }
        }
    }

    static final Excuse KILLED_PEER =
            new Excuse(Disturbance.KILLED_PEER, Set.of(), TransferException.class::isInstance);

    /** Why a good library may be refused. */
    static final List<Excuse> REFUSALS = List.of(
            new Excuse(Disturbance.FULL_DISK, Set.of(), e -> says(e, "No space left on device")),
            new Excuse(Disturbance.KILLED_PROBE, Set.of(), e -> says(e, "ended by SIGKILL")));

    static final Excuse CRASH = new Excuse(Disturbance.CRASHED_WORKER, Set.of(), Excuse::isCrash);

    static final List<Excuse> WARNINGS = all(
            REFUSALS,
            List.of(CRASH),
            List.of(new Excuse(
                    Disturbance.BAD_DEPLOYMENT,
                    Set.of(),
                    e -> says(e, "is not a whole library") || says(e, Deployments.MISSING))),
            List.of(new Excuse(
                    Disturbance.ABSENCE, Set.of("modules"), e -> says(e, "cannot be deployed: modules is disabled"))),
            List.of(new Excuse(
                    Disturbance.DEPARTURE,
                    Set.of("nccl", "hccl", "host-collective"),
                    e -> says(e, "gives up queued work") || lostARank(e))));

    /** For calls that hold nothing: they wait through a departure, and meet a stub only in an absence. */
    static List<Excuse> ofCalls(String... backends) {
        return List.of(new Excuse(
                Disturbance.ABSENCE,
                Set.of(backends),
                e -> e instanceof BackendUnavailableException || e instanceof Moved));
    }

    /**
     * For work on live objects, which a departure closes. A service's call that makes one must not meet a closed
     * generation. A module's generation is reached only through handles, which end with it, so those may meet one.
     */
    static List<Excuse> ofObjects(String... backends) {
        Predicate<Throwable> retired = e -> e instanceof BackendRetiredException
                && (!says(e, "this generation") || says(e, "this generation of the module "));
        return all(ofCalls(backends), List.of(new Excuse(Disturbance.DEPARTURE, Set.of(backends), retired)));
    }

    /** For live objects that work with each other: a departure may close the partner first. */
    static List<Excuse> ofPartners(String backend, Predicate<Throwable> partnerIsGone) {
        return all(ofObjects(backend), List.of(new Excuse(Disturbance.DEPARTURE, Set.of(backend), partnerIsGone)));
    }

    /** For a name that was given to a backend, such as a module's, and that ends with it. */
    static List<Excuse> ofName(String backend, String complaint) {
        return List.of(new Excuse(
                Disturbance.DEPARTURE,
                Set.of(backend),
                e -> e instanceof IllegalArgumentException && says(e, complaint)));
    }

    /** For a module from the deploy folder, which ends with its backend, and whose next load may be refused. */
    static List<Excuse> ofDeployed(String module) {
        Predicate<Throwable> refused =
                e -> e instanceof BackendUnavailableException && isPassingRefusal(e.getMessage());
        return all(
                ofObjects("modules"),
                List.of(new Excuse(Disturbance.DEPARTURE, Set.of("modules"), refused)),
                ofCalls("tvm-ffi"),
                ofName("modules", "there is no module"),
                List.of(new Excuse(Disturbance.ABSENCE, Set.of(module), e -> says(e, "there is no module"))));
    }

    /** For an operator's command, which does not wait for a backend that has left. */
    static List<Excuse> ofCommand(String backend) {
        Predicate<Throwable> gone = e -> e instanceof BackendUnavailableException refusal
                && refusal.findings().stream().allMatch(finding -> finding.code() == Finding.Code.BACKEND_MISSING);
        return all(
                REFUSALS,
                ofCalls(backend),
                ofName(backend, "there is no backend"),
                List.of(new Excuse(Disturbance.DEPARTURE, Set.of(backend), gone)));
    }

    @SafeVarargs
    static List<Excuse> all(List<Excuse>... lists) {
        List<Excuse> all = new ArrayList<>();
        for (List<Excuse> list : lists) {
            all.addAll(list);
        }
        return all;
    }

    static boolean isCrash(Throwable failure) {
        return says(failure, "worker") && says(failure, "SIGSEGV");
    }

    static boolean isPassingRefusal(String message) {
        return REFUSALS.stream().anyMatch(excuse -> excuse.form().test(new AssertionError(message)));
    }

    /** In the words of the host's collectives, or of the stand-ins for NCCL and HCCL. */
    static boolean lostARank(Throwable failure) {
        return says(failure, "was closed while another still needed it")
                || says(failure, "was aborted")
                || says(failure, "a remote rank was lost")
                || says(failure, "remote error");
    }

    private static boolean says(Throwable failure, String text) {
        return failure != null
                && (String.valueOf(failure.getMessage()).contains(text) || says(failure.getCause(), text));
    }
}
