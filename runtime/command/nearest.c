#include "runtime/command/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int differ(char a, char b)
{
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
 */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + differ(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && !differ(a[i - 1], b[j - 2]) && !differ(a[i - 2], b[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void nearest_consider(Nearest *nearest, const char *name)
{
    const char *a = nearest->wanted + strspn(nearest->wanted, "-"), *b = name + strspn(name, "-");
    const int a_length = (int)strnlen(a, LONGEST_NAME), b_length = (int)strnlen(b, LONGEST_NAME);
    const int distance = edit_distance(a, a_length, b, b_length);
    const int longer = a_length > b_length ? a_length : b_length;
    const int is_slip = distance <= (longer + 1) / 3 && distance < a_length;
    const int is_abbreviation = a_length > 0 && strncmp(a, b, (size_t)a_length) == 0;
    if ((is_slip || is_abbreviation) && (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
