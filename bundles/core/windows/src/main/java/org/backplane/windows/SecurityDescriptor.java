package org.backplane.windows;

import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A folder's owner and access list, as text in the Security Descriptor Definition Language. Unlike the account names that
 * Java shows, that text is the same in every language.
 */
record SecurityDescriptor(String text) {
    private static final Pattern PARTS = Pattern.compile("O:(S-[\\d-]+|[A-Z]{2})(?:D:[A-Z]*((?:\\(.*\\))?))?");

    /** An entry that allows: its type, flags, rights, two object types and the account. */
    private static final Pattern ALLOWS = Pattern.compile("\\([XOZ]?A;[^;]*;([^;]*);[^;]*;[^;]*;([^;)]*)");

    /** The system and the administrators, who can take any file anyway, and the two names for an object's own owner. */
    private static final Set<String> TRUSTED = Set.of("SY", "BA", "CO", "OW");

    private static final Pattern ONLY_READS = Pattern.compile("(FR|FX|GR|GX|RC|CC|SW|WP|LO)*");

    // winnt.h: FILE_GENERIC_READ, FILE_GENERIC_EXECUTE, GENERIC_READ and GENERIC_EXECUTE
    private static final long READ_RIGHTS = 0x1200a9L | 0x80000000L | 0x20000000L;

    /** Returns the descriptor of a folder that gives a user and the system all rights, and inherits none. */
    static SecurityDescriptor privateTo(String user) {
        return new SecurityDescriptor("O:%1$sD:P(A;OICI;FA;;;%1$s)(A;OICI;FA;;;SY)".formatted(user));
    }

    /** Returns whether no other user owns the folder, or may change it or the files that are made in it. */
    boolean isPrivateTo(String user) {
        Matcher parts = PARTS.matcher(text);
        // With no access list, as on FAT, everyone may do everything.
        if (!parts.matches() || parts.group(2) == null || !isTrusted(parts.group(1), user)) {
            return false;
        }
        return ALLOWS.matcher(parts.group(2))
                .results()
                .allMatch(entry -> isTrusted(entry.group(2), user) || onlyReads(entry.group(1)));
    }

    private static boolean isTrusted(String account, String user) {
        return account.equals(user) || TRUSTED.contains(account);
    }

    private static boolean onlyReads(String rights) {
        return rights.startsWith("0x")
                ? (Long.decode(rights) & ~READ_RIGHTS) == 0
                : ONLY_READS.matcher(rights).matches();
    }
}
