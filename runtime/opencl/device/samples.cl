/* runtime/opencl/device/samples.cl: reading a sample of any type. */

/* The host sends doubles only if they are the program's reals. */
#define double real
#define READ_SAMPLE(id, suffix, T, name) \
    case SAMPLE_##id: return ((global const T *)samples)[i];

INLINE real any_sample(global const void *samples, SampleType type, Offset i)
{
    switch (type) {
        FOR_SAMPLE_TYPES(READ_SAMPLE)
    }
    return 0;
}
#undef double
