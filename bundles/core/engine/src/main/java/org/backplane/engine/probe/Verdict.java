package org.backplane.engine.probe;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.api.Finding;

/**
 * How far a probe has come, and what it has found.
 *
 * @param checked whether the backend's own check ran and passed
 * @param files what the library and the backend opened, beyond the JVM's own libraries
 * @param conclusive false if the probe ran out of time or was killed from outside, which says nothing about the files
 */
public record Verdict(Stage stage, boolean checked, List<Finding> findings, List<Path> files, boolean conclusive) {
    private static final int LONGEST_TEXT = 8000;

    public enum Stage {
        STARTING("started"),
        LOADING("loaded it"),
        CHECKING("ran the backend's check"),
        UNLOADING("unloaded it"),
        DONE("ended");

        final String activity;

        Stage(String activity) {
            this.activity = activity;
        }
    }

    static Verdict at(Stage stage) {
        return new Verdict(stage, false, List.of(), List.of(), true);
    }

    Verdict with(Finding finding, boolean isConclusive) {
        return new Verdict(
                stage,
                checked,
                Stream.concat(findings.stream(), Stream.of(finding)).toList(),
                files,
                isConclusive);
    }

    void write(DataOutputStream out) throws IOException {
        out.writeUTF(stage.name());
        out.writeBoolean(checked);
        out.writeInt(findings.size());
        for (Finding finding : findings) {
            for (String text : List.of(finding.code().name(), finding.message(), finding.fix())) {
                out.writeUTF(text.substring(0, Math.min(text.length(), LONGEST_TEXT)));
            }
        }
        out.writeInt(files.size());
        for (Path file : files) {
            out.writeUTF(file.toString());
        }
    }

    static Verdict read(DataInputStream in) throws IOException {
        Stage stage = Stage.valueOf(in.readUTF());
        boolean checked = in.readBoolean();
        List<Finding> findings = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            findings.add(new Finding(Finding.Code.valueOf(in.readUTF()), in.readUTF(), in.readUTF()));
        }
        List<Path> files = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            files.add(Path.of(in.readUTF()));
        }
        return new Verdict(stage, checked, findings, files, true);
    }
}
