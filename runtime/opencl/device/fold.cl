/* runtime/opencl/device/fold.cl: a level of a reduction. The tree's shape depends only on the
 * number of rows, so every run and every device group the elements alike. */

/* Folds `length` elements into the first `count` of them. */
kernel void fold(ulong count, global uchar *elements, ulong length, ulong size, ulong type,
                 ulong reduction)
{
    FOR_WORK_ITEM(i);
    RtCell a = cell_load(elements, size, i);
    for (size_t k = i + count; k < length; k += count)
        a = combine(reduction, type, a, cell_load(elements, size, k));
    cell_store(elements, size, i, a);
}
