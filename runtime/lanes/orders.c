/* runtime/lanes/orders.c: for each set of eight lanes, its members in order, a byte to each. */
#include <stdint.h>

#define HAS(set, lane) ((set) >> (lane)&1U)
#define PLACED(set, lane) \
    ((uint64_t)HAS(set, lane) * (lane) << 8 * __builtin_popcount((set) & ((1U << (lane)) - 1)))
#define ORDER(s)                                                                               \
    (PLACED(s, 1) | PLACED(s, 2) | PLACED(s, 3) | PLACED(s, 4) | PLACED(s, 5) | PLACED(s, 6) | \
     PLACED(s, 7))
#define ORDERS_4(s) ORDER(s), ORDER((s) + 1), ORDER((s) + 2), ORDER((s) + 3)
#define ORDERS_16(s) ORDERS_4(s), ORDERS_4((s) + 4), ORDERS_4((s) + 8), ORDERS_4((s) + 12)
#define ORDERS_64(s) ORDERS_16(s), ORDERS_16((s) + 16), ORDERS_16((s) + 32), ORDERS_16((s) + 48)

const uint64_t rt_packing_orders[256] = {ORDERS_64(0U), ORDERS_64(64U), ORDERS_64(128U),
                                         ORDERS_64(192U)};
