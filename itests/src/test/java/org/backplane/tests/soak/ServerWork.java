package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.soak.Deployments.ISOLATED;
import static org.backplane.tests.soak.Deployments.MODEL;
import static org.backplane.tests.soak.Deployments.PUBLISHED;

import java.util.List;
import java.util.Random;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;

/** The workloads on what the deploy folder holds, and those of the server's clients. */
record ServerWork(Installation installation, Model model) {
    List<Workload> workloads() {
        return List.of(
                new Workload("a model", Excuse.ofDeployed(MODEL), this::infer).wokenBy(MODEL),
                new Workload(
                                "a kernel in a worker",
                                Excuse.all(Excuse.ofDeployed(ISOLATED), Excuse.REFUSALS, List.of(Excuse.CRASH)),
                                random -> add(ISOLATED, random))
                        .wokenBy(ISOLATED),
                new Workload("a published bundle", Excuse.ofDeployed(PUBLISHED), random -> add(PUBLISHED, random))
                        .wokenBy(PUBLISHED),
                new Workload("a client", List.of(), this::look).resting(3000));
    }

    private void infer(Random random) throws InterruptedException {
        for (int i = 0; i < 5; i++) {
            model.versionIn(installation.service(Modules.class));
            Workload.linger(random, 20);
        }
    }

    /** The larger tensors cross to a worker in shared memory, and the smaller ones as copies. */
    private void add(String name, Random random) throws InterruptedException {
        float[] values = new float[random.nextBoolean() ? 2 : 10_000];
        values[0] = random.nextInt(1000);
        try (KernelModule module = installation.service(Modules.class).module(name);
                Tensor x = Tensor.copyOf(values);
                Tensor y = Tensor.copyOf(values)) {
            LibraryWork.Kernels kernels = module.bind(LibraryWork.Kernels.class);
            for (int i = 0; i < 5; i++) {
                kernels.addVersion(x, y);
                float[] sums = y.toFloats();
                assertThat(sums[sums.length - 1]).isBetween(1f, (float) Libraries.VERSIONS);
                assertThat(sums[0]).isEqualTo(values[0] + sums[sums.length - 1]);
                Workload.linger(random, 20);
            }
        }
    }

    private void look(Random random) throws Exception {
        ServerShell shell = installation.shell;
        switch (random.nextInt(3)) {
            case 0 -> assertThat(shell.ask("backend:list").size()).isPositive();
            case 1 ->
                assertThat(shell.ask("backend:health").get("healthy").asBoolean())
                        .isTrue();
            default -> assertThat(shell.ask("backend:stats").toString()).contains("module:" + MODEL);
        }
    }
}
