package com.example.memcpy;

import org.backplane.binding.Binding;

/** The part of {@code string.h} that the backend uses. */
@Binding
interface Libc {
    long memmove(long to, long from, long bytes);
}
