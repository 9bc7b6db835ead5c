#include "frontend/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_COMPARED = 40 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours. Case is free. */
static int edit_distance(const char *a, int m, const char *b, int n)
{
    int d[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (int i = 0; i <= m; i++) {
        for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            d[i][j] = least(least(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[m][n];
}

Correction correction_start(const char *typed)
{
    return (Correction){typed, NULL, (int)strlen(typed) / 3 + 1};
}

void correction_consider(Correction *nearest, const char *name)
{
    if (!name || strlen(name) > LONGEST_COMPARED || strlen(nearest->typed) > LONGEST_COMPARED)
        return;
    int distance =
        edit_distance(nearest->typed, (int)strlen(nearest->typed), name, (int)strlen(name));
    if (distance < nearest->distance)
        *nearest = (Correction){nearest->typed, name, distance};
}
