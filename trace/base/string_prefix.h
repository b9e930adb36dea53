/* A prefix test that is safe before a sanitizer's runtime has started, unlike strncmp. */
#pragma once

[[gnu::no_sanitize("address", "thread", "undefined")]]
static inline bool starts_with(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return false;
    return true;
}
