package org.backplane.example.checksum.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.example.checksum.Checksum;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code checksum:crc32}. Its one static reference holds through every swap, update and fail-over. */
@Component
public final class ChecksumCommand implements Command {
    private record Report(String crc32, String engine) {}

    private final Checksum checksum;

    @Activate
    public ChecksumCommand(@Reference Checksum checksum) {
        this.checksum = checksum;
    }

    @Override
    public Usage usage() {
        return Usage.of("checksum:crc32", "Example: the CRC-32 of a text", Usage.Operand.required("TEXT"));
    }

    @Override
    public Result run(Arguments arguments) {
        long crc = checksum.crc32(arguments.get("TEXT").getBytes(UTF_8));
        Report report = new Report("%08x".formatted(crc), checksum.engine());
        return new Result(report, report.crc32() + " (" + report.engine() + ")");
    }
}
