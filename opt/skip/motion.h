/* opt/skip/motion.h: how many more updates are sure to be idle, from how fast things move. */
#ifndef OPT_SKIP_MOTION_H
#define OPT_SKIP_MOTION_H

#include "opt/skip/idle.h"

/* An int term: given that the update just made was `idle`, so are this many after it. `bytes` has
 * the byte that each of its lookups found. NULL if something that it depends on is not steady. */
Value *motion_safe_steps(const Idle *idle, Value *const *bytes);

#endif
