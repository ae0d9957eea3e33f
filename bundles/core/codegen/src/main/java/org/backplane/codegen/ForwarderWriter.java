package org.backplane.codegen;

import java.util.List;
import java.util.Set;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;

/** Writes the classes that stand between a caller and a backend: a contract's forwarder, and a live object's handle. */
final class ForwarderWriter {
    private static final Set<String> OWN_METHODS = Set.of("toString()", "hashCode()", "equals(java.lang.Object)");

    private ForwarderWriter() {}

    static void contract(Subject subject, Source out) {
        TypeElement type = subject.type();
        Mistake.check(type.getModifiers().contains(Modifier.PUBLIC), type, "a @Contract must be public");
        Mistake.check(
                !subject.isAutoCloseable(),
                type,
                "a @Contract is shared by all callers, so it cannot be AutoCloseable: hand out a @LiveObject instead");
        subject.openClass(out, "Forwards each call through a generation's gate, or throws the stub's findings.");
        out.line("private static final ClassHint HINT = ClassHint.create();");
        writeState(subject, out, "Route", "$route");
        for (Member method : forwarded(subject)) {
            method.openOverride(out);
            out.line("Destination $to = $route.destination();");
            out.line("int $ticket = $to.gate().tryEnter();");
            out.open("while ($ticket == Gate.REFUSED)");
            out.line("$to = $route.await();");
            out.line("$ticket = $to.gate().tryEnter();");
            out.close();
            out.open("try");
            out.line("Object $backend = $to.implementation();");
            out.line("Class<?> $hint = HINT.get();");
            out.open("if ($backend.getClass() == $hint)");
            writeCall(out, method, "((" + type.getQualifiedName() + ") $hint.cast($backend))");
            out.next("else");
            writeCall(out, method, "((" + type.getQualifiedName() + ") $backend)");
            out.close();
            out.next("finally").line("$to.gate().exit($ticket);").close();
            out.close();
        }
        out.close();
    }

    static void liveObject(Subject subject, Source out) {
        TypeElement type = subject.type();
        Mistake.check(subject.isAutoCloseable(), type, "a @LiveObject must extend AutoCloseable");
        subject.openClass(out, "Keeps a backend's object open during each call, and refuses calls once it is closed.");
        writeState(subject, out, "Handle<" + type.getQualifiedName() + ">", "$handle");
        for (Member method : forwarded(subject)) {
            method.openOverride(out);
            if (method.element().toString().equals("close()")) {
                out.line("$handle.close();").line("Reference.reachabilityFence(this);");
            } else {
                out.line("%s $object = $handle.enter();", type.getQualifiedName());
                out.open("try");
                writeCall(out, method, "$object");
                out.next("finally")
                        .line("$handle.exit();")
                        .line("Reference.reachabilityFence(this);")
                        .close();
            }
            out.close();
        }
        out.close();
    }

    private static List<Member> forwarded(Subject subject) {
        return subject.methodsOf(subject.type()).stream()
                .filter(method -> !OWN_METHODS.contains(method.element().toString()))
                .toList();
    }

    private static void writeState(Subject subject, Source out, String type, String field) {
        out.line("private final %s %s;", type, field).blank();
        out.open("%s(%s %s)", subject.className(), type, field);
        out.line("this.%s = %1$s;", field).close();
        out.blank().line("@Override").open("public String toString()");
        out.line("return %s.toString();", field).close();
    }

    private static void writeCall(Source out, Member method, String receiver) {
        out.line("%s%s.%s(%s);", method.returnsVoid() ? "" : "return ", receiver, method.name(), method.arguments());
    }
}
