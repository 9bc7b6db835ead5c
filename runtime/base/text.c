#include "runtime/base/text.h"

#include "runtime/base/counts.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static int differ(char a, char b)
{
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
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

RealText shortest_real(double real, bool use_double)
{
    RealText out;
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, real);
        if ((use_double ? strtod(out.text, NULL) : strtof(out.text, NULL)) == real)
            break;
    }
    return out;
}
