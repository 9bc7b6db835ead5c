/* What the four gage programs have in common: options, files, contexts and the camera. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teem/gage.h>

/* The text after NAME on the command line, or the default. */
static inline const char *option(char **argv, const char *name, const char *dflt)
{
    for (; *argv && argv[1]; argv++)
        if (!strcmp(*argv, name))
            return argv[1];
    return dflt;
}

static inline void check(int failed, const char *key)
{
    if (failed) {
        fprintf(stderr, "%s", biffGetDone(key));
        exit(1);
    }
}

static inline Nrrd *load(const char *path)
{
    Nrrd *n = nrrdNew();
    check(nrrdLoad(n, path, NULL), NRRD);
    return n;
}

static inline void save(const char *path, float *data, unsigned dim, const size_t *sizes)
{
    Nrrd *n = nrrdNew();
    check(nrrdWrap_nva(n, data, nrrdTypeFloat, dim, sizes) || nrrdSave(path, n, NULL), NRRD);
}

static inline double clamp(double lo, double hi, double x)
{
    return x < lo ? lo : x > hi ? hi : x;
}

typedef struct {
    gageContext *ctx;
    gagePerVolume *pvl;
} Probe;

/* A context that answers ITEMS (a list ending in 0); K1 and K2 may be NULL if unused. */
static inline Probe probe_new(const Nrrd *n, const gageKind *kind, const NrrdKernel *k0,
                              const NrrdKernel *k1, const NrrdKernel *k2, const int *items)
{
    double parm[NRRD_KERNEL_PARMS_NUM] = {1};
    Probe p = {gageContextNew(), NULL};
    gageParmSet(p.ctx, gageParmRenormalize, AIR_FALSE);
    gageParmSet(p.ctx, gageParmGenerateErrStr, AIR_FALSE);
    gageParmSet(p.ctx, gageParmOrientationFromSpacing, AIR_TRUE);
    check(!(p.pvl = gagePerVolumeNew(p.ctx, n, kind)) || gagePerVolumeAttach(p.ctx, p.pvl) ||
              gageKernelSet(p.ctx, gageKernel00, k0, parm) ||
              (k1 && gageKernelSet(p.ctx, gageKernel11, k1, parm)) ||
              (k2 && gageKernelSet(p.ctx, gageKernel22, k2, parm)),
          GAGE);
    for (; *items; items++)
        check(gageQueryItemOn(p.ctx, p.pvl, *items), GAGE);
    check(gageUpdate(p.ctx), GAGE);
    return p;
}

static inline Probe probe_bspline(const Nrrd *n, const int *items)
{
    return probe_new(n, gageKindScl, nrrdKernelBSpline3, nrrdKernelBSpline3D, nrrdKernelBSpline3DD,
                     items);
}

static inline const double *answer(Probe p, int item)
{
    return gageAnswerPointer(p.ctx, p.pvl, item);
}

/* World position to index position; true if all 4x4x4 samples lie in the volume. */
static inline int inside(Probe p, const double world[3], double x[3])
{
    const gageShape *s = p.ctx->shape;
    for (int a = 0; a < 3; a++) {
        x[a] = ELL_3V_DOT(s->WtoI + 4 * a, world) + s->WtoI[4 * a + 3];
        if (!(1 < x[a] && x[a] < s->size[a] - 2))
            return 0;
    }
    return 1;
}

static inline void normalize(double v[3])
{
    double s = 1 / ELL_3V_LEN(v);
    ELL_3V_SCALE(v, s, v);
}

typedef struct {
    double dist, halfWidth, ahead[3], right[3], down[3], light[3];
} Camera;

static inline Camera camera(const double eye[3], const double at[3], double fov)
{
    Camera c;
    const double up[3] = {0, 0, 1};
    ELL_3V_SUB(c.ahead, at, eye);
    c.dist = ELL_3V_LEN(c.ahead);
    normalize(c.ahead);
    ELL_3V_CROSS(c.right, c.ahead, up);
    normalize(c.right);
    ELL_3V_CROSS(c.down, c.ahead, c.right);
    ELL_3V_SCALE_ADD3(c.light, -0.5, c.right, -0.7, c.down, -1, c.ahead);
    normalize(c.light);
    c.halfWidth = tan(fov * AIR_PI / 360);
    return c;
}

static inline void ray_direction(const Camera *c, int res, int row, int col, double dir[3])
{
    double u = c->halfWidth * (2 * (col + 0.5) / res - 1);
    double v = c->halfWidth * (2 * (row + 0.5) / res - 1);
    ELL_3V_SCALE_ADD3(dir, 1, c->ahead, u, c->right, v, c->down);
    normalize(dir);
}
