"""What the tests of --target=opencl share: building, running under Oclgrind, and watching the driver."""

import re
import shutil

import numpy as np
import pytest
from conftest import needs_target

needs_opencl = needs_target("opencl")

OCLGRIND = ["oclgrind", "--check-api", "--data-races", "--uniform-writes", "--log", "oclgrind.log"]
LITTLE_MEMORY = ["--global-mem-size", str(1 << 20)]


def build(work, source, *flags):
    """PoCL will compile each kernel once, and not again for each size of launch."""
    work.env["POCL_WORK_GROUP_SPECIALIZATION"] = "0"
    work.write("program.diderot", source)
    assert "not-on-device" not in work.diderotc("--exec", "--target=opencl", *flags, "program.diderot").stderr
    return "./program"


def grind(work, *command, options=(), **more):
    if not shutil.which("oclgrind"):
        pytest.skip("oclgrind is not installed")
    result = work.run(*OCLGRIND, *options, *command, **more)
    assert (work.folder / "oclgrind.log").read_text() == ""
    return result


def take_outputs(work):
    outputs = {path.name: path.read_bytes() for path in work.folder.glob("*.nrrd")}
    for name in outputs:
        (work.folder / name).unlink()
    return outputs


def expect(work, source, *arguments, flags=(), status=0):
    result = work.interpret(source, *arguments, flags=flags, status=status)
    return result.stdout, result.stderr, take_outputs(work)


def outcome(work, result):
    return result.stdout, result.stderr, take_outputs(work)


def write_image(work, name, samples, kind):
    header = f"NRRD0004\ntype: {kind}\ndimension: {samples.ndim}\nspace dimension: {samples.ndim}\n"
    axes = " ".join("(" + ",".join(map(str, row)) + ")" for row in np.eye(samples.ndim))
    sizes = " ".join(map(str, samples.shape[::-1]))
    header += f"sizes: {sizes}\nspace directions: {axes}\nendian: little\nencoding: raw\n\n"
    work.write(name, header.encode() + samples.tobytes())


# Stands between a program and the driver: the second device becomes a GPU with no doubles, and
# the calls that cost are noted.
DISGUISE = r"""
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#define REAL(f) ((__typeof__(&f))dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #f))

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t room, void *answer, size_t *size)
{
    static cl_device_id first;
    first = first ? first : id;
    const cl_int status = REAL(clGetDeviceInfo)(id, what, room, answer, size);
    if (id != first && (what == CL_DEVICE_TYPE || what == CL_DEVICE_DOUBLE_FP_CONFIG))
        *(cl_bitfield *)answer = what == CL_DEVICE_TYPE ? CL_DEVICE_TYPE_GPU : 0;
    return status;
}

cl_program clCreateProgramWithSource(cl_context c, cl_uint n, const char **text, const size_t *sizes, cl_int *status)
{
    fputs("from source\n", stderr);
    return REAL(clCreateProgramWithSource)(c, n, text, sizes, status);
}

cl_context clCreateContext(const cl_context_properties *p, cl_uint n, const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status)
{
    fputs("context\n", stderr);
    return REAL(clCreateContext)(p, n, ids, notify, data, status);
}

cl_mem clCreateBuffer(cl_context c, cl_mem_flags flags, size_t size, void *data, cl_int *status)
{
    fprintf(stderr, "%s %zu\n", data ? "send" : "make", size);
    return REAL(clCreateBuffer)(c, flags, size, data, status);
}

cl_int clEnqueueReadBuffer(cl_command_queue q, cl_mem m, cl_bool wait, size_t at, size_t size, void *data, cl_uint n,
                           const cl_event *after, cl_event *event)
{
    fprintf(stderr, "read %zu\n", size);
    return REAL(clEnqueueReadBuffer)(q, m, wait, at, size, data, n, after, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue q, cl_kernel k, cl_uint dim, const size_t *first, const size_t *count,
                              const size_t *group, cl_uint n, const cl_event *after, cl_event *event)
{
    fprintf(stderr, "launch %zu\n", *count);
    return REAL(clEnqueueNDRangeKernel)(q, k, dim, first, count, group, n, after, event);
}
"""


def disguise(work):
    work.write("disguise.c", DISGUISE)
    work.run("cc", "-shared", "-fPIC", "disguise.c", "-o", "disguise.so")
    return {"LD_PRELOAD": str(work.folder / "disguise.so"), "OCL_ICD_VENDORS": "pocl.icd"}


def noted(log, what):
    """The sizes of the calls of one kind."""
    return list(map(int, re.findall(rf"^{what} (\d+)", log, re.MULTILINE)))
