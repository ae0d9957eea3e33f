package org.backplane.command;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * What a command reports, once for programs and once for people.
 *
 * @param data printed for {@code --json}: maps, collections, records, optionals, numbers and booleans keep their
 *     shape, and anything else is its text
 * @param text printed otherwise
 * @param failure makes the command fail with this message, after its report is printed
 */
public record Result(Object data, String text, Optional<String> failure) {
    public Result(Object data, String text) {
        this(data, text, Optional.empty());
    }

    /** Returns a title on a new line, with an indented {@link #table} below it, or no text if there are no rows. */
    public static String section(String title, List<List<String>> rows) {
        return rows.isEmpty() ? "" : "\n" + title + "\n" + table(rows).indent(2).stripTrailing();
    }

    /** Lays rows out in columns, with two spaces between them. */
    public static String table(List<List<String>> rows) {
        Map<Integer, Integer> widths = new HashMap<>();
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths.merge(column, row.get(column).length(), Math::max);
            }
        }
        StringJoiner table = new StringJoiner("\n");
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column);
                line.append(cell).repeat(' ', widths.getOrDefault(column, 0) - cell.length() + 2);
            }
            table.add(line.toString().stripTrailing());
        }
        return table.toString();
    }
}
