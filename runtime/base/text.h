/* runtime/base/text.h: what the compiler and its programs both need for their messages. */
#ifndef RUNTIME_BASE_TEXT_H
#define RUNTIME_BASE_TEXT_H

#include <stdbool.h>

enum { LONGEST_COMPARED = 64 };

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other,
 * ignoring case. Neither length may be more than LONGEST_COMPARED. */
int edit_distance(const char *a, int a_length, const char *b, int b_length);

typedef struct {
    char text[32];
} RealText;

/* With the fewest digits, from six up, that give the same double or float back. */
RealText shortest_real(double real, bool use_double);

#endif
