package org.backplane.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aQute.bnd.header.Attrs;
import aQute.bnd.osgi.Domain;
import aQute.bnd.osgi.Processor;
import aQute.bnd.osgi.repository.ResourcesRepository;
import aQute.bnd.osgi.resource.ResourceBuilder;
import aQute.bnd.osgi.resource.ResourceUtils;
import biz.aQute.resolve.BndResolver;
import biz.aQute.resolve.ResolveProcess;
import biz.aQute.resolve.ResolverLogger;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.tests.support.Checkout;
import org.junit.jupiter.api.Test;
import org.osgi.service.resolver.ResolutionException;

/** What tools make of the manifests. */
class ManifestTest {
    @Test
    void exportsHaveTheMajorVersionOneAndBackendsHaveNone() throws IOException {
        for (Path jar : PlainFramework.jars()) {
            Domain manifest = Domain.domain(jar.toFile());
            if (jar.getFileName().toString().matches("backplane.*-api.jar")) {
                assertThat(manifest.getExportPackage().values())
                        .extracting(Attrs::getVersion)
                        .contains("1.0.0")
                        .allMatch(version -> version.startsWith("1."));
            } else if (jar.getFileName().toString().startsWith("backplane")) {
                assertThat(manifest.getExportPackage()).as("%s", jar).isEmpty();
            }
        }
    }

    @Test
    void theBomAndTheFeaturesNameEveryBundle() throws IOException {
        String bom = Files.readString(Built.file("bom/pom.xml"));
        String features = Files.readString(Built.file("features/src/main/feature/feature.xml"));
        for (Path jar : PlainFramework.jars()) {
            String artifact = jar.getFileName().toString().replace(".jar", "");
            if (artifact.matches("backplane-(?!example|shell).*")) {
                assertThat(bom).contains(">" + artifact + "<");
                assertThat(features).contains("/" + artifact + "/");
            }
        }
    }

    @Test
    void bndFindsTheCoreForAnApplicationAndABackendByItsContractOrName() throws Exception {
        String application = "osgi.identity;filter:='(osgi.identity=org.backplane.example.checksum.consumer)'";

        assertThat(resolve(application))
                .contains("org.backplane.example.checksum.api", "org.backplane.api", "org.backplane.resolver")
                .contains("org.backplane.loader", "org.apache.felix.scr")
                .noneMatch(name -> name.contains("nvidia"));
        assertThat(resolve(application + ",backplane.backend;filter:='(contracts=org.backplane.nvidia.Nvrtc)'"))
                .contains("org.backplane.nvidia.nvrtc", "org.backplane.nvidia.api");
        assertThat(resolve("backplane.backend;filter:='(backplane.backend=hccl)'"))
                .contains("org.backplane.ascend.hccl", "org.backplane.ascend.runtime", "org.backplane.resolver");
        assertThatThrownBy(() -> resolve("backplane.backend;filter:='(backplane.backend=none)'"))
                .isInstanceOf(ResolutionException.class);
    }

    private static List<String> resolve(String requirements) throws Exception {
        ResourcesRepository repository = new ResourcesRepository();
        for (Path jar : Stream.concat(
                        PlainFramework.jars().stream(),
                        Stream.of(Checkout.home().resolve("lib/org.apache.felix.framework.jar")))
                .toList()) {
            ResourceBuilder resource = new ResourceBuilder();
            resource.addFile(jar.toFile(), jar.toUri());
            repository.add(resource.build());
        }
        try (Processor run = new Processor();
                ResolverLogger log = new ResolverLogger(0)) {
            run.addBasicPlugin(repository);
            run.setProperty("-runfw", "org.apache.felix.framework");
            run.setProperty("-runee", "JavaSE-22");
            run.setProperty("-resolve.effective", "active");
            run.setProperty("-runrequires", requirements);
            return new ResolveProcess()
                    .resolveRequired(run, null, run, new BndResolver(log), List.of(), log).keySet().stream()
                            .map(resource -> ResourceUtils.getIdentityCapability(resource)
                                    .osgi_identity())
                            .toList();
        }
    }
}
