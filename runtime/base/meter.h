/* runtime/base/meter.h: a file that counts how long a program has run, over any number of
 * processes. Its length is the time in hundredths of a second. `diderotc --run` decides by it
 * whether another build would pay. No failure here is worth reporting. */
#ifndef RUNTIME_BASE_METER_H
#define RUNTIME_BASE_METER_H

/* Starts it again from 0, or makes it. */
void meter_reset(const char *path);

/* Infinite if there is no such meter. */
double meter_seconds(const char *path);

/* Hand it to the program that this process is about to become. */
void meter_hand_over(const char *path);

/* In that program. The second is safe in a signal handler. Neither acts if it was handed none. */
void meter_start(void);
void meter_stop(void);

#endif
