/* runtime/files/report.c: adding to a report, and clearing it. */
#include "runtime/files/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Stands in for a message that there was no memory for. */
static const char no_memory[] = "out of memory";

static void free_text(const char *text)
{
    if (text != no_memory)
        free((char *)text);
}

void file_report_clear(FileReport *report)
{
    free_text(report->error);
    free_text(report->warning);
    free_text(report->note);
    *report = (FileReport){0};
}

__attribute__((format(printf, 3, 0))) static void add_line(const char **text, const char *name,
                                                           const char *format, va_list arguments)
{
    char *cause, *all = NULL;
    const locale_t previous = locale_use_c();
    if (vasprintf(&cause, format, arguments) >= 0) {
        if (asprintf(&all, "%s%s%s: %s", *text ? *text : "", *text ? "\n" : "", name, cause) < 0)
            all = NULL;
        free(cause);
    }
    locale_restore(previous);
    free_text(*text);
    *text = all ? all : no_memory;
}

void report_error(FileReport *report, const char *name, const char *format, ...)
{
    if (report->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    add_line(&report->error, name, format, arguments);
    va_end(arguments);
}

void report_warn(FileReport *report, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(&report->warning, name, format, arguments);
    va_end(arguments);
}

void report_note(FileReport *report, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(&report->note, name, format, arguments);
    va_end(arguments);
}
