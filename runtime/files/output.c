/* runtime/files/output.c: the axes of an output array. */
#include "runtime/files/output.h"

static AxisKind component_kind(const RtType *type)
{
    int tensor_width = 1;
    for (int i = 0; i < type->rank; i++)
        tensor_width *= type->shape[i];
    if (tensor_width != type->width)
        return AXIS_LIST;
    if (type->rank == 1 && type->width >= 2 && type->width <= 4)
        return (AxisKind)(AXIS_2_VECTOR + type->width - 2);
    if (type->rank == 2 && type->shape[0] == type->shape[1] &&
        (type->width == 4 || type->width == 9))
        return type->width == 4 ? AXIS_2D_MATRIX : AXIS_3D_MATRIX;
    return AXIS_LIST;
}

OutputArray output_array_of(const RtType *type, SampleType sample)
{
    OutputArray array = {
        .type = sample, .has_components = type->rank > 0 || type->width != 1, .declared = type};
    if (array.has_components)
        output_array_add_axis(&array, type->width, component_kind(type));
    return array;
}

bool output_array_add_axis(OutputArray *array, int64_t size, AxisKind kind)
{
    if (array->axis_count == OUTPUT_MAX_AXES)
        return false;
    array->size[array->axis_count] = size;
    array->kind[array->axis_count++] = kind;
    return true;
}
