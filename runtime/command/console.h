/* runtime/command/console.h: what the user sees while a program runs: its printed text, and a
 * progress bar if standard error is a terminal and the run is a long one. */
#ifndef RUNTIME_COMMAND_CONSOLE_H
#define RUNTIME_COMMAND_CONSOLE_H

#include "runtime/command/command.h"

#include <pthread.h>

typedef struct {
    Command *cmd;
    pthread_mutex_t lock; /* the bar is drawn by one thread, and text comes from any */
    FILE *text;           /* NULL except in the leader */
    int failure;          /* the errno of the first write that failed */
    double began;
    bool wants_bar, bar_is_shown;
    bool shares_terminal, in_mid_line; /* the bar must not overwrite printed text */
} Console;

/* Opens the file of -print, and becomes the world's printer and watcher. */
bool console_open(Console *console, Command *cmd);

/* Erase the bar and send the text on its way, so that a message can follow. False if text was lost.
 * Closing does the same, and reports that loss. */
bool console_settle(Console *console);
bool console_close(Console *console);

#endif
