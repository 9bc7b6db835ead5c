/* gage VOLUME KERNEL DERIVATIVE SECOND-DERIVATIVE: probe with Teem, whose names the kernels have.
 * For each world position on standard input, it prints the value, the gradient and the Hessian. */
#include <stdio.h>
#include <stdlib.h>
#include <teem/gage.h>

static void check(int failed, const char *library)
{
    if (failed) {
        fputs(biffGetDone(library), stderr);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    const int items[] = {gageSclValue, gageSclGradVec, gageSclHessian};
    const int kernels[] = {gageKernel00, gageKernel11, gageKernel22};
    if (argc != 5)
        return 1;
    Nrrd *samples = nrrdNew();
    check(nrrdLoad(samples, argv[1], NULL), NRRD);
    gageContext *context = gageContextNew();
    gageParmSet(context, gageParmRenormalize, AIR_FALSE);
    gagePerVolume *volume = gagePerVolumeNew(context, samples, gageKindScl);
    check(!volume || gagePerVolumeAttach(context, volume), GAGE);
    for (int order = 0; order < 3; order++) {
        const NrrdKernel *kernel;
        double parameters[NRRD_KERNEL_PARMS_NUM];
        check(nrrdKernelParse(&kernel, parameters, argv[2 + order]), NRRD);
        check(gageKernelSet(context, kernels[order], kernel, parameters), GAGE);
        check(gageQueryItemOn(context, volume, items[order]), GAGE);
    }
    check(gageUpdate(context), GAGE);

    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        const double x = strtod(rest, &rest), y = strtod(rest, &rest), z = strtod(rest, &rest);
        if (gageProbeSpace(context, x, y, z, AIR_FALSE, AIR_FALSE))
            return 1;
        for (int order = 0; order < 3; order++)
            for (unsigned i = 0; i < gageAnswerLength(context, volume, items[order]); i++)
                printf("%.17g ", gageAnswerPointer(context, volume, items[order])[i]);
        putchar('\n');
    }
    return 0;
}
