package org.backplane.monitor;

import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.GenerationStatus;

/**
 * The MBeans of the domain {@code org.backplane}, whose attributes' names dashboards rely on. Each state is also a
 * number, since metrics agents read nothing else.
 */
public final class MBeans {
    private MBeans() {}

    /** {@code type=Health}. */
    public interface HealthMXBean {
        boolean isHealthy();

        /** Returns 1 if it is healthy, and 0 otherwise. */
        int getUp();

        int getProblemCount();

        String[] getProblems();
    }

    /** {@code type=Backend,name=NAME}. */
    public interface BackendMXBean {
        String getState();

        /** Returns 1 if it is available, and 0 otherwise. */
        int getUp();

        /** Returns 1 if a contract's calls go to it, and 0 otherwise. */
        int getSelected();

        String getVersion();

        String getPath();

        /** Returns the id of the generation that serves, or 0. */
        long getGeneration();

        long getDrainingGenerations();
    }

    /** {@code type=Module,name=NAME}, which exists while the module serves. */
    public interface ModuleMXBean {
        int getUp();
    }

    /** {@code type=Statistics}. */
    public interface StatisticsMXBean {
        boolean isEnabled();

        void setEnabled(boolean enabled);

        void reset();
    }

    /** {@code type=Calls,target=TARGET,method=METHOD}, which exists from the first call that is counted. */
    public interface CallsMXBean {
        long getCalls();

        long getFailures();

        long getTotalNanos();

        long getP50Nanos();

        long getP99Nanos();
    }

    record HealthBean(HealthAssessor assessor) implements HealthMXBean {
        @Override
        public boolean isHealthy() {
            return assessor.health().healthy();
        }

        @Override
        public int getUp() {
            return isHealthy() ? 1 : 0;
        }

        @Override
        public int getProblemCount() {
            return assessor.health().problems().size();
        }

        @Override
        public String[] getProblems() {
            return assessor.health().problems().stream().map(String::valueOf).toArray(String[]::new);
        }
    }

    record BackendBean(BackendResolver resolver, String name) implements BackendMXBean {
        private Optional<BackendStatus> status() {
            return resolver.backends().stream()
                    .filter(backend -> backend.name().equals(name))
                    .findFirst();
        }

        private String text(Function<BackendStatus, Optional<?>> part) {
            return status().flatMap(part).map(String::valueOf).orElse("");
        }

        @Override
        public String getState() {
            return status().map(BackendStatus::state)
                    .orElse(BackendStatus.State.UNAVAILABLE)
                    .name();
        }

        @Override
        public int getUp() {
            return status().filter(backend -> backend.state() == BackendStatus.State.AVAILABLE)
                            .isPresent()
                    ? 1
                    : 0;
        }

        @Override
        public int getSelected() {
            return status().filter(BackendStatus::selected).isPresent() ? 1 : 0;
        }

        @Override
        public String getVersion() {
            return text(BackendStatus::version);
        }

        @Override
        public String getPath() {
            return text(BackendStatus::path);
        }

        @Override
        public long getGeneration() {
            return generations(GenerationStatus.State.SERVING).max().orElse(0);
        }

        @Override
        public long getDrainingGenerations() {
            return generations(GenerationStatus.State.DRAINING).count();
        }

        private LongStream generations(GenerationStatus.State state) {
            return status().stream()
                    .flatMap(backend -> backend.generations().stream())
                    .filter(generation -> generation.state() == state)
                    .mapToLong(GenerationStatus::id);
        }
    }

    record ModuleBean() implements ModuleMXBean {
        @Override
        public int getUp() {
            return 1;
        }
    }

    record StatisticsBean(Statistics statistics) implements StatisticsMXBean {
        @Override
        public boolean isEnabled() {
            return statistics.isOn();
        }

        @Override
        public void setEnabled(boolean enabled) {
            statistics.setOn(enabled);
        }

        @Override
        public void reset() {
            statistics.reset();
        }
    }

    record CallsBean(MethodStatistics method) implements CallsMXBean {
        @Override
        public long getCalls() {
            return method.summary().calls();
        }

        @Override
        public long getFailures() {
            return method.summary().failures();
        }

        @Override
        public long getTotalNanos() {
            return method.totalNanos();
        }

        @Override
        public long getP50Nanos() {
            return method.summary().p50Nanos();
        }

        @Override
        public long getP99Nanos() {
            return method.summary().p99Nanos();
        }
    }
}
