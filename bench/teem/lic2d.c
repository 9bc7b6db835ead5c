/* ../lic2d.diderot, with gage.  Options: -res N, -flow FILE, -noise FILE, -o FILE.
   gage probes only volumes of scalars or 3-vectors and has no border control, so each image
   is padded and made into a volume of one slice. */
#include "common.h"

enum { PAD = 3 };

typedef struct {
    Probe probe;
    const double *value;
    double origin[2], spacing[2], size[2];
} Image;

static Image image(const char *path, int boundary, const gageKind *kind, const NrrdKernel *k,
                   int item)
{
    Image im;
    Nrrd *in = load(path), *flat = nrrdNew(), *vol = nrrdNew();
    const unsigned base = kind->baseDim;
    ptrdiff_t lo[3] = {0}, hi[3] = {2};
    size_t sizes[4] = {3};
    for (unsigned a = 0; a < 2; a++) {
        im.origin[a] = in->spaceOrigin[a];
        im.spacing[a] = in->axis[base + a].spaceDirection[a];
        im.size[a] = in->axis[base + a].size;
        lo[base + a] = -PAD;
        hi[base + a] = in->axis[base + a].size - 1 + PAD;
        sizes[base + a] = in->axis[base + a].size + 2 * PAD;
    }
    sizes[base + 2] = 1;
    check(nrrdPad_nva(flat, in, lo, hi, boundary, 0) ||
              nrrdWrap_nva(vol, flat->data, flat->type, base + 3, sizes),
          NRRD);
    for (unsigned a = 0; a < 3; a++) {
        vol->axis[base + a].spacing = 1;
        vol->axis[base + a].center = nrrdCenterCell;
    }
    im.probe = probe_new(vol, kind, k, NULL, NULL, (int[]){item, 0});
    im.value = answer(im.probe, item);
    return im;
}

static const double *velocity(const Image *im, double wx, double wy)
{
    double x = clamp(-1, im->size[0], (wx - im->origin[0]) / im->spacing[0]);
    double y = clamp(-1, im->size[1], (wy - im->origin[1]) / im->spacing[1]);
    gageProbe(im->probe.ctx, x + PAD, y + PAD, 0);
    return im->value;
}

static double texture(const Image *im, const double p[2])
{
    double x = (p[0] - im->origin[0]) / im->spacing[0], y = (p[1] - im->origin[1]) / im->spacing[1];
    x -= im->size[0] * floor(x / im->size[0]);
    y -= im->size[1] * floor(y / im->size[1]);
    gageProbe(im->probe.ctx, x + PAD, y + PAD, 0);
    return *im->value;
}

int main(int argc, char **argv)
{
    (void)argc;
    const int res = atoi(option(argv, "-res", "400")), steps = 30;
    const double corner[2] = {-4, -4}, height = 8, h = 0.03;
    const Image flow = image(option(argv, "-flow", "../data/flow.nrrd"), nrrdBoundaryBleed,
                             gageKindVec, nrrdKernelCatmullRom, gageVecVector);
    const Image noise = image(option(argv, "-noise", "../data/noise.nrrd"), nrrdBoundaryWrap,
                              gageKindScl, nrrdKernelTent, gageSclValue);

    float *out = malloc(sizeof *out * 3 * res * res);
    for (int row = 0; row < res; row++)
        for (int col = 0; col < 3 * res; col++) {
            const double seed[2] = {corner[0] + height / res * (col + 0.5),
                                    corner[1] + height / res * (row + 0.5)};
            double total = texture(&noise, seed);
            /* One direction after the other, which keeps gage's cache of samples warm. */
            for (int sign = 1; sign >= -1; sign -= 2) {
                double p[2] = {seed[0], seed[1]}, d = sign * h;
                for (int n = 0; n < steps; n++) {
                    const double *v = velocity(&flow, p[0], p[1]);
                    v = velocity(&flow, p[0] + 0.5 * d * v[0], p[1] + 0.5 * d * v[1]);
                    p[0] += d * v[0];
                    p[1] += d * v[1];
                    total += texture(&noise, p);
                }
            }
            const double *v = velocity(&flow, seed[0], seed[1]);
            out[(size_t)row * 3 * res + col] = 0.5 + 2 * ELL_2V_LEN(v) * total / (2 * steps + 1);
        }
    save(option(argv, "-o", "grey.nrrd"), out, 2, (size_t[]){3 * res, res});
    return 0;
}
